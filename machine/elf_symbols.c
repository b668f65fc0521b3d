#include "machine/elf_symbols.h"

#include <string.h>

static Elf_Scn *section_of_type(const struct elf_file *file, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    }
    return NULL;
}

bool elf_file_has_symtab(const struct elf_file *file)
{
    return section_of_type(file, SHT_SYMTAB) != NULL;
}

static struct symbol_reader reader_of_section(const struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return (struct symbol_reader){.file = file};
    return (struct symbol_reader){file, elf_getdata(section, NULL), header.sh_link, 0};
}

struct symbol_reader symbol_reader_for(const struct elf_file *file)
{
    Elf_Scn *full = section_of_type(file, SHT_SYMTAB);
    return reader_of_section(file, full ? full : section_of_type(file, SHT_DYNSYM));
}

static const char *name_of(const struct symbol_reader *reader, const GElf_Sym *symbol)
{
    const char *name = elf_strptr(reader->file->elf, reader->names_section, symbol->st_name);
    return name ? name : "";
}

/** The next defined symbol's name, or NULL at the end. */
static const char *symbol_reader_next(struct symbol_reader *reader, GElf_Sym *symbol)
{
    while (gelf_getsym(reader->data, reader->next++, symbol)) {
        const char *name = name_of(reader, symbol);
        if (*name && symbol->st_shndx != SHN_UNDEF)
            return name;
    }
    return NULL;
}

bool elf_file_find_symbol(const struct elf_file *file, const char *name, uint64_t *value)
{
    struct symbol_reader reader = symbol_reader_for(file);
    GElf_Sym symbol;
    for (const char *found; (found = symbol_reader_next(&reader, &symbol));) {
        if (strcmp(found, name) == 0) {
            *value = symbol.st_value;
            return true;
        }
    }
    return false;
}

static bool names_code(const struct elf_file *file, const GElf_Sym *symbol, const char *name,
                       GElf_Shdr *section)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_label = type == STT_NOTYPE && !name_is_marker(name);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || is_label) &&
           gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), section) &&
           section->sh_flags & SHF_EXECINSTR;
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    if (binding == STB_WEAK)
        return BINDING_WEAK;
    return binding == STB_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

bool symbol_reader_next_code(struct symbol_reader *reader, struct symbol *symbol, size_t *section)
{
    const struct elf_file *file = reader->file;
    GElf_Sym entry;
    for (const char *name; (name = symbol_reader_next(reader, &entry));) {
        GElf_Shdr header;
        if (!names_code(file, &entry, name, &header))
            continue;
        // Bit 0 marks a T32 function. In a relocatable file, values count from their section.
        uint64_t start = file->machine == EM_ARM ? entry.st_value & ~UINT64_C(1) : entry.st_value;
        uint64_t section_end = (file->type == ET_REL ? 0 : header.sh_addr) + header.sh_size;
        *symbol = (struct symbol){
            .start = start,
            .end = entry.st_size ? add_saturating(start, entry.st_size) : section_end,
            .linkage_name = name,
            .binding = (uint8_t)binding_of(&entry),
            .is_sized = entry.st_size > 0,
            .is_ifunc = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
        };
        *section = entry.st_shndx;
        if (symbol->end > start)
            return true;
    }
    return false;
}

const char *symbol_reader_next_ifunc(struct symbol_reader *reader, uint64_t *value)
{
    GElf_Sym entry;
    for (const char *name; (name = symbol_reader_next(reader, &entry));) {
        *value = entry.st_value;
        if (GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC)
            return name;
    }
    return NULL;
}

bool elf_file_add_symbols(const struct elf_file *file, const segment_list *segments,
                          symbol_table *symbols)
{
    struct symbol_reader reader = symbol_reader_for(file);
    size_t section;
    for (struct symbol symbol; symbol_reader_next_code(&reader, &symbol, &section);) {
        uint64_t size = symbol.end - symbol.start;
        if (!segments_offset_of(segments, symbol.start, &symbol.start))
            continue;
        symbol.end = add_saturating(symbol.start, size);
        if (!VEC_PUSH(symbols, symbol))
            return false;
    }
    return true;
}

struct relocation_reader relocation_reader_for(const struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_REL && header.sh_type != SHT_RELA))
        return (struct relocation_reader){0};
    return (struct relocation_reader){
        .symbols = reader_of_section(file, elf_getscn(file->elf, header.sh_link)),
        .data = elf_getdata(section, NULL),
        .has_addends = header.sh_type == SHT_RELA,
    };
}

static bool read_entry(struct relocation_reader *reader, GElf_Rela *entry)
{
    if (reader->has_addends)
        return gelf_getrela(reader->data, reader->next++, entry) != NULL;
    GElf_Rel plain;
    if (!gelf_getrel(reader->data, reader->next++, &plain))
        return false;
    *entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

bool relocation_reader_next(struct relocation_reader *reader, struct relocation *relocation)
{
    GElf_Rela entry;
    if (!read_entry(reader, &entry))
        return false;
    *relocation = (struct relocation){
        .offset = entry.r_offset,
        .type = (uint32_t)GELF_R_TYPE(entry.r_info),
        .addend = entry.r_addend,
        .name = "",
    };
    if (gelf_getsym(reader->symbols.data, (int)GELF_R_SYM(entry.r_info), &relocation->symbol))
        relocation->name = name_of(&reader->symbols, &relocation->symbol);
    return true;
}
