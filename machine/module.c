#include "machine/module.h"

#include "machine/branch_relocation.h"
#include "machine/module_layout.h"

static bool copy_code(struct image *image, module_layout *layout)
{
    uint64_t end = 0;
    VEC_FOR (section, layout) {
        const uint8_t *bytes = elf_file_section_bytes(image->code.finding.file, &section->header);
        size_t size = (size_t)section->header.sh_size;
        if (!section->is_placed || !bytes || size == 0)
            continue;
        section->code = arena_copy(&image->storage, bytes, size);
        struct segment segment = {section->offset, size, section->code, section->offset};
        if (!section->code || !VEC_PUSH(&image->code.segments, segment))
            return false;
        end = max_u64(end, section->offset + size);
    }
    // One word clear of the code, so that nothing runs into it.
    end = (end / BRANCH_BYTES + 2) * BRANCH_BYTES;
    image->code.unknown_target = end < image->size ? end : 0;
    return true;
}

/** As an offset in the module, which wraps for what lies below it. */
static bool find_target(struct image *image, const module_layout *layout, enum branch_field field,
                        const struct relocation *relocation, uint64_t *target)
{
    const GElf_Sym *symbol = &relocation->symbol;
    if (symbol->st_shndx != SHN_UNDEF) {
        bool is_function = GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
        return !(is_function && branch_changes_isa(field, symbol->st_value)) &&
               module_layout_offset_of(layout, symbol->st_shndx, symbol->st_value & ~UINT64_C(1),
                                       target);
    }
    uint64_t address = 0;
    if (!kernel_find_global(image->set, relocation->name, &address))
        return false;
    *target = (address & ~UINT64_C(1)) - image->identity.instance;
    return true;
}

/** The last resort: with the branch itself missing, the gap begins one instruction early. */
static bool cut_out_branch(segment_list *segments, uint64_t offset)
{
    VEC_FOR (segment, segments) {
        uint64_t before = offset - segment->offset;
        if (before >= segment->size)
            continue;
        uint64_t skipped = min_u64(before + BRANCH_BYTES, segment->size);
        struct segment rest = {segment->offset + skipped, segment->size - skipped,
                               segment->bytes + skipped, segment->link_address + skipped};
        segment->size = before;
        return VEC_PUSH(segments, rest);
    }
    return true;
}

static bool relocate(struct image *image, const module_layout *layout,
                     const struct module_section *section, const struct relocation *relocation)
{
    enum branch_field field = branch_field_of(image->code.finding.file->machine, relocation->type);
    if (field == FIELD_NONE ||
        add_saturating(relocation->offset, BRANCH_BYTES) > section->header.sh_size)
        return true;
    uint8_t *code = section->code + relocation->offset;
    uint64_t offset = section->offset + relocation->offset;
    uint64_t addend = (uint64_t)branch_addend(field, relocation, code);
    uint64_t target = 0;
    if (find_target(image, layout, field, relocation, &target) &&
        branch_aim(field, code, (int64_t)(target + addend - offset)))
        return true;
    uint64_t nowhere = image->code.unknown_target;
    return (nowhere && branch_aim(field, code, (int64_t)(nowhere - offset))) ||
           cut_out_branch(&image->code.segments, offset);
}

static bool relocate_all(struct image *image, const module_layout *layout)
{
    const struct elf_file *file = image->code.finding.file;
    for (size_t index = 0; file->type == ET_REL && index < layout->count; index++) {
        size_t patched = layout->items[index].header.sh_info;
        if (patched >= layout->count || !layout->items[patched].code)
            continue;
        struct relocation_reader reader = relocation_reader_for(file, elf_getscn(file->elf, index));
        for (struct relocation relocation; relocation_reader_next(&reader, &relocation);) {
            if (!relocate(image, layout, &layout->items[patched], &relocation))
                return false;
        }
    }
    return true;
}

static bool add_own_symbols(struct image *image, const module_layout *layout)
{
    struct symbol_reader reader = symbol_reader_for(image->code.finding.file);
    size_t section = 0;
    for (struct symbol symbol; symbol_reader_next_code(&reader, &symbol, &section);) {
        uint64_t size = symbol.end - symbol.start;
        if (!module_layout_offset_of(layout, section, symbol.start, &symbol.start))
            continue;
        symbol.end = add_saturating(symbol.start, size);
        if (!VEC_PUSH(&image->symbols, symbol))
            return false;
    }
    return true;
}

void module_read_code(struct image *image)
{
    struct image_code *code = &image->code;
    if (kernel_read_part_from_kcore(image))
        return;
    error_free(finder_find(&image->set->finder, &image->identity, &code->finding));
    if (!code->finding.file)
        return;

    module_layout layout = {0};
    if (!module_layout_find(image, &layout) || !copy_code(image, &layout) ||
        !relocate_all(image, &layout) || !add_own_symbols(image, &layout))
        code->segments.count = 0;
    VEC_FREE(&layout);
    if (code->segments.count == 0 &&
        asprintf(&code->finding.problem,
                 "%s: nothing says where in the module's memory the code of %s lay. Give "
                 "--kallsyms a copy of /proc/kallsyms from the same boot%s",
                 image->identity.name, code->finding.file->path,
                 finder_or_kcore(&image->set->finder)) < 0)
        code->finding.problem = NULL;
}

bool module_add_listed_symbols(struct image *image)
{
    const struct kallsyms *kallsyms = kernel_kallsyms(image->set);
    uint64_t base = image->identity.instance;
    for (size_t i = kallsyms_first_from(kallsyms, base); i < kallsyms->entries.count; i++) {
        if (module_has_kallsym(image, &kallsyms->entries.items[i]) &&
            !VEC_PUSH(&image->symbols, kallsyms_symbol_at(kallsyms, i, base)))
            return false;
    }
    return true;
}
