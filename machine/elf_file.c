#include "machine/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *read_identity(struct elf_file *file, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new(ERROR_FORMAT, "%s is not a plain file", file->path);

    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!file->elf || !gelf_getehdr(file->elf, &header))
        return error_new(ERROR_FORMAT, "%s is not an ELF file", file->path);
    // With the whole file in memory the descriptor can go; a capture may need thousands of files.
    file->bytes = (const uint8_t *)elf_rawfile(file->elf, &file->size);
    if (!file->bytes || elf_cntl(file->elf, ELF_C_FDDONE) != 0)
        return error_new(ERROR_SYSTEM, "cannot read %s: %s", file->path, elf_errmsg(-1));
    file->type = header.e_type;
    file->machine = header.e_machine;

    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (id_size > 0)
        file->build_id = build_id_from_bytes(id, (size_t)id_size);
    return NULL;
}

struct error *elf_file_open(const char *path, struct elf_file **out)
{
    *out = NULL;
    // Paths come from captures, and opening a FIFO would otherwise wait for ever.
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? NULL
                                                   : error_from_errno("cannot open %s", path);

    struct elf_file *file = calloc(1, sizeof(*file));
    if (file)
        file->path = strdup(path);
    struct error *error = file && file->path ? read_identity(file, fd) : error_no_memory();
    close(fd);
    if (error)
        elf_file_free(file);
    else
        *out = file;
    return error;
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    free(file->path);
    free(file);
}

/** The @index-th program header, if there is one. */
static bool program_header(const struct elf_file *file, int index, GElf_Phdr *header)
{
    return gelf_getphdr(file->elf, index, header) != NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
    // A debug file keeps the program headers, but its code sections hold no bytes.
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            header.sh_type == SHT_NOBITS && header.sh_size > 0)
            return false;
    }
    GElf_Phdr header;
    for (int i = 0; program_header(file, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
            add_saturating(header.p_offset, header.p_filesz) > file->size)
            return false;
    }
    return true;
}

bool elf_file_add_segments(const struct elf_file *file, segment_list *segments)
{
    GElf_Phdr header;
    for (int i = 0; program_header(file, i, &header); i++) {
        if (header.p_type != PT_LOAD || header.p_filesz == 0 || header.p_offset >= file->size)
            continue;
        struct segment segment = {
            .offset = header.p_offset,
            .size = min_u64(header.p_filesz, file->size - header.p_offset),
            .bytes = file->bytes + header.p_offset,
            .link_address = header.p_vaddr,
        };
        if (!VEC_PUSH(segments, segment))
            return false;
    }
    return true;
}

/** Reads the full symbol table, or else the dynamic one. */
struct symbol_reader {
    Elf *elf;
    Elf_Data *data;
    size_t names_section;
    int next;
};

static struct symbol_reader symbol_reader_for(const struct elf_file *file)
{
    struct symbol_reader reader = {.elf = file->elf};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !reader.data))) {
            reader.data = elf_getdata(section, NULL);
            reader.names_section = header.sh_link;
        }
    }
    return reader;
}

/** The next defined symbol's name, or NULL at the end. */
static const char *symbol_reader_next(struct symbol_reader *reader, GElf_Sym *symbol)
{
    while (reader->data && gelf_getsym(reader->data, reader->next++, symbol)) {
        const char *name = elf_strptr(reader->elf, reader->names_section, symbol->st_name);
        if (name && *name && symbol->st_shndx != SHN_UNDEF)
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
    // Arm's $x, $a, $t and $d only mark where code and data begin.
    bool is_label = type == STT_NOTYPE && name[0] != '$' && strncmp(name, ".L", 2) != 0;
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

static const struct segment *segment_at(const segment_list *segments, uint64_t link_address)
{
    VEC_FOR (segment, segments) {
        if (link_address - segment->link_address < segment->size)
            return segment;
    }
    return NULL;
}

bool elf_file_add_symbols(const struct elf_file *file, const segment_list *segments,
                          symbol_table *symbols)
{
    struct symbol_reader reader = symbol_reader_for(file);
    GElf_Sym entry;
    for (const char *name; (name = symbol_reader_next(&reader, &entry));) {
        // Bit 0 marks a T32 function.
        uint64_t address = file->machine == EM_ARM ? entry.st_value & ~UINT64_C(1) : entry.st_value;
        const struct segment *segment = segment_at(segments, address);
        GElf_Shdr section;
        if (!segment || !names_code(file, &entry, name, &section))
            continue;
        uint64_t section_end = section.sh_addr + section.sh_size;
        uint64_t size = entry.st_size ? entry.st_size : section_end - min_u64(address, section_end);
        uint64_t start = segment->offset + (address - segment->link_address);
        struct symbol symbol = {
            .start = start,
            .end = add_saturating(start, size),
            .name = name,
            .binding = (uint8_t)binding_of(&entry),
            .is_sized = entry.st_size > 0,
        };
        if (size && !VEC_PUSH(symbols, symbol))
            return false;
    }
    return true;
}
