#include "machine/module_layout.h"

#include "machine/elf_symbols.h"

#include <string.h>

enum {
    LARGEST_PLT_ENTRY = 20,
    PLT_OVERHEAD = 256, // its alignment to a cache line, and a few entries for ftrace
    SECTION_SHIFT = 32, // packs a section and a value into one number
};

bool module_layout_offset_of(const module_layout *layout, size_t index, uint64_t value,
                             uint64_t *offset)
{
    if (index >= layout->count || !layout->items[index].is_placed)
        return false;
    *offset = layout->items[index].offset + (value - layout->items[index].header.sh_addr);
    return true;
}

bool module_has_kallsym(const struct image *image, const struct kallsym *entry)
{
    return entry->address - image->identity.instance < image->size && kallsym_is_code(entry) &&
           entry->module && module_names_equal(entry->module, image->identity.name);
}

/** The kernel frees the .init sections once the module is loaded, and keeps them apart. */
static bool is_lasting_code(const struct elf_file *file, const GElf_Shdr *header)
{
    return header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR &&
           strncmp(elf_file_section_name(file, header), ".init", strlen(".init")) != 0;
}

static bool is_sized_by_kernel(const struct elf_file *file, const GElf_Shdr *header)
{
    const char *name = elf_file_section_name(file, header);
    return strcmp(name, ".plt") == 0 || strcmp(name, ".text.ftrace_trampoline") == 0;
}

static void place(const struct image *image, struct module_section *section, uint64_t offset)
{
    if (!section->is_placed && add_saturating(offset, section->header.sh_size) <= image->size &&
        is_lasting_code(image->code.finding.file, &section->header)) {
        section->is_placed = true;
        section->offset = offset;
    }
}

static void place_as_recorded(const struct image *image, module_layout *layout)
{
    const struct recorded_file *recorded = image_recorded_file(image);
    GElf_Shdr header;
    Elf_Scn *text = elf_file_section(image->code.finding.file, ".text", &header);
    // simpleperf writes zeros when it could not tell.
    if (!text || !recorded || (recorded->link_address == 0 && recorded->offset == 0))
        return;
    struct module_section *section = &layout->items[elf_ndxscn(text)];
    place(image, section, recorded->offset - recorded->link_address + section->header.sh_addr);
}

static bool index_functions(const struct elf_file *file, const module_layout *layout,
                            name_index *functions)
{
    struct symbol_reader reader = symbol_reader_for(file);
    size_t index = 0;
    for (struct symbol symbol; symbol_reader_next_code(&reader, &symbol, &index);) {
        uint32_t within = (uint32_t)(symbol.start - layout->items[index].header.sh_addr);
        struct named_number entry = {symbol.linkage_name,
                                     (uint64_t)index << SECTION_SHIFT | within};
        if (!VEC_PUSH(functions, entry))
            return false;
    }
    name_index_finish(functions);
    return true;
}

static bool place_by_kallsyms(struct image *image, module_layout *layout)
{
    const struct kallsyms *kallsyms = kernel_kallsyms(image->set);
    uint64_t base = image->identity.instance;
    name_index functions = {0};
    bool is_sound = index_functions(image->code.finding.file, layout, &functions);
    for (size_t i = kallsyms_first_from(kallsyms, base); is_sound && i < kallsyms->entries.count;
         i++) {
        const struct kallsym *entry = &kallsyms->entries.items[i];
        uint64_t found = 0;
        if (module_has_kallsym(image, entry) && name_index_find(&functions, entry->name, &found))
            place(image, &layout->items[found >> SECTION_SHIFT],
                  (entry->address & ~UINT64_C(1)) - base - (uint32_t)found);
    }
    VEC_FREE(&functions);
    return is_sound;
}

/** No more than one entry for each relocation of code. */
static uint64_t largest_plt(const module_layout *layout)
{
    uint64_t size = PLT_OVERHEAD;
    VEC_FOR (section, layout) {
        const GElf_Shdr *header = &section->header;
        if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) && header->sh_entsize &&
            header->sh_info < layout->count &&
            layout->items[header->sh_info].header.sh_flags & SHF_EXECINSTR)
            size = add_saturating(size, header->sh_size / header->sh_entsize * LARGEST_PLT_ENTRY);
    }
    return size;
}

static uint64_t align_up(uint64_t offset, uint64_t alignment)
{
    uint64_t excess = alignment ? offset % alignment : 0;
    return excess ? add_saturating(offset, alignment - excess) : offset;
}

/** Follows the least and the greatest offset that each section can have, until they meet. */
static void place_in_order(const struct image *image, module_layout *layout)
{
    const struct elf_file *file = image->code.finding.file;
    uint64_t plt_size = largest_plt(layout);
    uint64_t least = 0;
    uint64_t greatest = 0;
    VEC_FOR (section, layout) {
        const GElf_Shdr *header = &section->header;
        if (!is_lasting_code(file, header))
            continue;
        if (is_sized_by_kernel(file, header)) {
            least = add_saturating(least, 1);
            greatest = add_saturating(greatest, plt_size);
            continue;
        }
        least = section->is_placed ? section->offset : align_up(least, header->sh_addralign);
        greatest = section->is_placed ? least : align_up(greatest, header->sh_addralign);
        if (least == greatest)
            place(image, section, least);
        least = add_saturating(least, header->sh_size);
        greatest = add_saturating(greatest, header->sh_size);
    }
}

bool module_layout_find(struct image *image, module_layout *layout)
{
    const struct elf_file *file = image->code.finding.file;
    Elf_Scn *section = NULL;
    for (size_t index = 0; (section = elf_getscn(file->elf, index)); index++) {
        struct module_section entry = {0};
        gelf_getshdr(section, &entry.header);
        if (file->type == ET_REL) // its symbols count from their section, whatever its address
            entry.header.sh_addr = 0;
        if (!VEC_PUSH(layout, entry))
            return false;
    }
    place_as_recorded(image, layout);
    if (!place_by_kallsyms(image, layout))
        return false;
    place_in_order(image, layout);
    return true;
}
