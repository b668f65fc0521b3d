#include "test-data/generator/elf_writer.h"

#include "base/packer.h"

#include <elf.h>
#include <stdio.h>

enum section_index {
    SECTION_NOTE = 1,
    SECTION_TEXT,
    SECTION_SYMBOLS,
    SECTION_STRINGS, // names of symbols and of sections alike
    SECTION_COUNT,
};

enum {
    SEGMENT_COUNT = 2,
    HEADERS_SIZE = sizeof(Elf64_Ehdr) + SEGMENT_COUNT * sizeof(Elf64_Phdr),
    NOTE_ALIGNMENT = 4,
    TABLE_ALIGNMENT = 8,
};

struct elf_layout {
    const struct elf_contents *contents;
    struct packer body; // all that follows the ELF and program headers
    struct packer strings;
    Elf64_Shdr sections[SECTION_COUNT];
};

static uint64_t next_offset(const struct elf_layout *layout)
{
    return HEADERS_SIZE + layout->body.bytes.count;
}

static void align_file(struct elf_layout *layout, size_t alignment)
{
    pack_zeros(&layout->body, padding_for(next_offset(layout), alignment));
}

static uint32_t add_string(struct elf_layout *layout, const char *text)
{
    uint32_t offset = (uint32_t)layout->strings.bytes.count;
    pack_string(&layout->strings, text);
    return offset;
}

static Elf64_Shdr *begin_section(struct elf_layout *layout, enum section_index index,
                                 const char *name, uint32_t type, size_t alignment)
{
    align_file(layout, alignment);
    layout->sections[index] = (Elf64_Shdr){.sh_name = add_string(layout, name),
                                           .sh_type = type,
                                           .sh_offset = next_offset(layout),
                                           .sh_addralign = alignment};
    return &layout->sections[index];
}

static void end_section(const struct elf_layout *layout, Elf64_Shdr *section)
{
    section->sh_size = next_offset(layout) - section->sh_offset;
}

static void add_note(struct elf_layout *layout)
{
    const struct build_id *id = &layout->contents->build_id;
    Elf64_Shdr *section =
        begin_section(layout, SECTION_NOTE, ".note.gnu.build-id", SHT_NOTE, NOTE_ALIGNMENT);
    pack_u32(&layout->body, sizeof(ELF_NOTE_GNU));
    pack_u32(&layout->body, id->size);
    pack_u32(&layout->body, NT_GNU_BUILD_ID);
    pack_string(&layout->body, ELF_NOTE_GNU);
    pack_bytes(&layout->body, id->bytes, id->size);
    align_file(layout, NOTE_ALIGNMENT);
    end_section(layout, section);
}

static void add_text(struct elf_layout *layout)
{
    Elf64_Shdr *section = begin_section(layout, SECTION_TEXT, ".text", SHT_PROGBITS, ELF_PAGE_SIZE);
    section->sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    section->sh_addr = layout->contents->address;
    pack_bytes(&layout->body, layout->contents->code, layout->contents->code_size);
    end_section(layout, section);
    align_file(layout, ELF_PAGE_SIZE); // a map covers whole pages
}

static void add_symbols(struct elf_layout *layout)
{
    Elf64_Shdr *section =
        begin_section(layout, SECTION_SYMBOLS, ".symtab", SHT_SYMTAB, TABLE_ALIGNMENT);
    section->sh_link = SECTION_STRINGS;
    section->sh_info = 1; // the first global symbol
    section->sh_entsize = sizeof(Elf64_Sym);
    pack_zeros(&layout->body, sizeof(Elf64_Sym));
    for (size_t i = 0; i < layout->contents->symbol_count; i++) {
        const struct elf_symbol *symbol = &layout->contents->symbols[i];
        pack_u32(&layout->body, add_string(layout, symbol->name));
        pack_u8(&layout->body, ELF64_ST_INFO(STB_GLOBAL, symbol->size ? STT_FUNC : STT_NOTYPE));
        pack_u8(&layout->body, STV_DEFAULT);
        pack_u16(&layout->body, SECTION_TEXT);
        pack_u64(&layout->body, layout->contents->address + symbol->offset);
        pack_u64(&layout->body, symbol->size);
    }
    end_section(layout, section);
}

static void add_strings(struct elf_layout *layout)
{
    Elf64_Shdr *section = begin_section(layout, SECTION_STRINGS, ".strtab", SHT_STRTAB, 1);
    pack_packer(&layout->body, &layout->strings);
    end_section(layout, section);
    align_file(layout, TABLE_ALIGNMENT);
}

static void pack_file_header(struct packer *file, const struct elf_layout *layout)
{
    static const uint8_t identity[EI_NIDENT] = {ELFMAG0,    ELFMAG1,     ELFMAG2,   ELFMAG3,
                                                ELFCLASS64, ELFDATA2LSB, EV_CURRENT};
    pack_bytes(file, identity, sizeof(identity));
    pack_u16(file, layout->contents->is_shared ? ET_DYN : ET_EXEC);
    pack_u16(file, layout->contents->is_aarch32 ? EM_ARM : EM_AARCH64);
    pack_u32(file, EV_CURRENT);
    pack_u64(file, layout->contents->address); // the entry point
    pack_u64(file, sizeof(Elf64_Ehdr));        // where the program headers are
    pack_u64(file, next_offset(layout));       // and the section headers
    pack_u32(file, 0);
    pack_u16(file, sizeof(Elf64_Ehdr));
    pack_u16(file, sizeof(Elf64_Phdr));
    pack_u16(file, SEGMENT_COUNT);
    pack_u16(file, sizeof(Elf64_Shdr));
    pack_u16(file, SECTION_COUNT);
    pack_u16(file, SECTION_STRINGS);
}

static void pack_segment(struct packer *file, uint32_t type, uint32_t flags,
                         const Elf64_Shdr *section)
{
    pack_u32(file, type);
    pack_u32(file, flags);
    pack_u64(file, section->sh_offset);
    pack_u64(file, section->sh_addr); // virtual
    pack_u64(file, section->sh_addr); // physical
    pack_u64(file, section->sh_size); // in the file
    pack_u64(file, section->sh_size); // in memory
    pack_u64(file, section->sh_addralign);
}

static void pack_section_header(struct packer *file, const Elf64_Shdr *section)
{
    pack_u32(file, section->sh_name);
    pack_u32(file, section->sh_type);
    pack_u64(file, section->sh_flags);
    pack_u64(file, section->sh_addr);
    pack_u64(file, section->sh_offset);
    pack_u64(file, section->sh_size);
    pack_u32(file, section->sh_link);
    pack_u32(file, section->sh_info);
    pack_u64(file, section->sh_addralign);
    pack_u64(file, section->sh_entsize);
}

static void pack_file(struct packer *file, const struct elf_contents *contents)
{
    struct elf_layout layout = {.contents = contents};
    add_string(&layout, "");
    add_note(&layout);
    add_text(&layout);
    add_symbols(&layout);
    add_strings(&layout);

    pack_file_header(file, &layout);
    pack_segment(file, PT_LOAD, PF_R | PF_X, &layout.sections[SECTION_TEXT]);
    pack_segment(file, PT_NOTE, PF_R, &layout.sections[SECTION_NOTE]);
    pack_packer(file, &layout.body);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        pack_section_header(file, &layout.sections[i]);
    packer_free(&layout.body);
    packer_free(&layout.strings);
}

static struct error *save(const char *path, const struct packer *file)
{
    TRY_ALLOC(!file->failed);
    FILE *output = fopen(path, "wb");
    if (!output)
        return error_from_errno("cannot create %s", path);
    bool written = fwrite(file->bytes.items, file->bytes.count, 1, output) == 1;
    if (fclose(output) != 0 || !written)
        return error_from_errno("cannot write %s", path);
    return NULL;
}

struct error *elf_write(const char *path, const struct elf_contents *contents)
{
    struct packer file = {0};
    pack_file(&file, contents);
    struct error *error = save(path, &file);
    packer_free(&file);
    return error;
}
