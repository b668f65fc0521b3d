#include "machine/code_marks.h"

#include "machine/elf_symbols.h"

/** By "ELF for the Arm Architecture": mapping symbols, and bit 0 of a function's value. */
static enum code_kind kind_of(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
    if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && file->machine != EM_ARM)
        return CODE_A64;
    if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
        return symbol->st_value & 1 ? CODE_T32 : CODE_A32;
    if (name[0] != '$' || !name[1] || (name[2] && name[2] != '.'))
        return CODE_UNKNOWN;
    switch (name[1]) {
    case 'x':
        return CODE_A64;
    case 'a':
        return CODE_A32;
    case 't':
        return CODE_T32;
    case 'd':
        return CODE_DATA;
    default:
        return CODE_UNKNOWN;
    }
}

static bool is_in_code_section(const struct elf_file *file, const GElf_Sym *symbol)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header) &&
           header.sh_flags & SHF_EXECINSTR;
}

static int compare_marks(const void *a, const void *b)
{
    const struct code_mark *first = a;
    const struct code_mark *second = b;
    int order = compare_u64(first->offset, second->offset);
    return order ? order : compare_u64(first->kind, second->kind);
}

struct error *code_marks_read(code_mark_list *marks, struct image *image)
{
    const struct image_code *code = image_code(image);
    const struct elf_file *file = code->finding.file;
    if (file && !elf_file_has_symtab(file) && image_debug_file(image))
        file = image_debug_file(image);
    if (!file || file->type == ET_REL) // whose symbols count from their sections
        return NULL;
    struct symbol_reader reader = symbol_reader_for(file);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(reader.data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, reader.names_section, symbol.st_name);
        struct code_mark mark = {.kind = kind_of(file, &symbol, name ? name : "")};
        uint64_t address = mark.kind == CODE_T32 ? symbol.st_value & ~UINT64_C(1) : symbol.st_value;
        if (mark.kind != CODE_UNKNOWN && is_in_code_section(file, &symbol) &&
            segments_offset_of(&code->segments, address, &mark.offset))
            TRY_ALLOC(VEC_PUSH(marks, mark));
    }
    VEC_SORT(marks, compare_marks);
    return NULL;
}
