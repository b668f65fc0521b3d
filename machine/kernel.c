#include "machine/kernel.h"

#include "machine/elf_symbols.h"
#include "machine/image.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_ANCHOR "_text"

static struct kernel *kernel_of(const struct image *image)
{
    return image->identity.kind == IMAGE_GUEST_KERNEL ? &image->set->guest : &image->set->host;
}

static const char *anchor_name_of(const struct kernel *kernel)
{
    return kernel->anchor_name ? kernel->anchor_name : DEFAULT_ANCHOR;
}

/** Says so if the file is of no use. */
static bool load_kallsyms(struct image_set *set, struct kallsyms *kallsyms, const char *path)
{
    kallsyms_free(kallsyms);
    AUTO(error_free) struct error *error = text_file_read(&kallsyms->text, path);
    if (error)
        notes_add(&set->notes, "%s", error->message);
    else if (kallsyms_parse(kallsyms) && kallsyms->entries.count == 0)
        notes_add(&set->notes,
                  "%s has no line of ADDRESS TYPE NAME with an address other than 0. Copy "
                  "/proc/kallsyms as root, with kernel.kptr_restrict below 2",
                  path);
    return kallsyms->entries.count > 0;
}

static bool load_kallsyms_in(struct image_set *set, const char *folder, const char *relative)
{
    char *path = NULL;
    if (!folder || asprintf(&path, "%s/%s", folder, relative) < 0)
        return false;
    bool is_loaded = access(path, F_OK) == 0 && load_kallsyms(set, &set->host.kallsyms, path);
    if (is_loaded)
        set->host.kallsyms_path = names_intern(&set->names, path);
    free(path);
    return is_loaded;
}

static void load_cached_kallsyms(struct image_set *set)
{
    if (!set->host.image || set->host.image->identity.build_id.size < 2)
        return;
    char id[BUILD_ID_TEXT_SIZE];
    char relative[sizeof(id) + sizeof(".build-id///kallsyms")];
    build_id_format(&set->host.image->identity.build_id, id);
    snprintf(relative, sizeof(relative), ".build-id/%.2s/%s/kallsyms", id, id + 2);
    load_kallsyms_in(set, set->finder.paths.buildid_dir, relative);
}

/** Returns whether the list is kcore's. */
static bool load_host_kallsyms(struct image_set *set)
{
    const struct search_paths *paths = &set->finder.paths;
    struct kallsyms *kallsyms = &set->host.kallsyms;
    if (paths->kallsyms) {
        load_kallsyms(set, kallsyms, paths->kallsyms);
        set->host.kallsyms_path = paths->kallsyms;
        return false;
    }
    if (kallsyms_parse(kallsyms) && kallsyms->entries.count)
        return false;
    if (load_kallsyms_in(set, paths->kcore_dir, "kallsyms"))
        return true;
    load_cached_kallsyms(set);
    return false;
}

static const struct kallsyms *kallsyms_of(struct image_set *set, struct kernel *kernel)
{
    if (kernel->has_read_kallsyms)
        return &kernel->kallsyms;
    kernel->has_read_kallsyms = true;
    bool is_kcores = false;
    if (kernel == &set->host)
        is_kcores = load_host_kallsyms(set);
    else if (set->finder.paths.guest_kallsyms)
        load_kallsyms(set, &kernel->kallsyms, set->finder.paths.guest_kallsyms);

    uint64_t listed = kallsyms_address_of(&kernel->kallsyms, anchor_name_of(kernel));
    if (!kernel->anchor_address) {
        kernel->anchor_address = listed;
    } else if (listed && listed != kernel->anchor_address) {
        kallsyms_move(&kernel->kallsyms, kernel->anchor_address - listed);
        kernel->has_stale_kcore = is_kcores;
    }
    return &kernel->kallsyms;
}

const struct kallsyms *kernel_kallsyms(struct image_set *set)
{
    return kallsyms_of(set, &set->host);
}

/** The caller owns the file. NULL if there is none that can be used. */
static struct elf_file *open_kcore(struct image_set *set)
{
    char *path = NULL;
    const char *folder = set->finder.paths.kcore_dir;
    if (!folder || asprintf(&path, "%s/kcore", folder) < 0)
        return NULL;
    kernel_kallsyms(set);
    struct elf_file *file = NULL;
    AUTO(error_free) struct error *error = NULL;
    if (set->host.has_stale_kcore)
        error = error_new(ERROR_FORMAT, "%s is from another boot than the capture", path);
    else
        error = elf_file_open(path, &file);
    if (error)
        notes_add(&set->notes, "%s, and is not used", error->message);
    free(path);
    return file;
}

/** Takes what kcore has from the address @start to @end, with offsets that count from @start. */
static bool read_from_kcore(struct image *image, uint64_t start, uint64_t end)
{
    AUTO(elf_file_free) struct elf_file *kcore = open_kcore(image->set);
    segment_list *segments = &image->code.segments;
    size_t count = kcore && elf_file_add_segments(kcore, segments) ? segments->count : 0;
    segments->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct segment whole = segments->items[i];
        uint64_t first = max_u64(whole.link_address, start);
        uint64_t last = min_u64(add_saturating(whole.link_address, whole.size), end);
        if (first < last)
            segments->items[segments->count++] =
                (struct segment){first - start, last - first,
                                 whole.bytes + (first - whole.link_address), first - start};
    }
    image->code.is_from_kcore = segments->count > 0;
    if (image->code.is_from_kcore)
        image->code.finding.file = TAKE(kcore);
    return image->code.is_from_kcore;
}

/** The kernel reuses the memory of BPF programs, so the copy must have caught this very one. */
static bool was_there_at_copy(const struct image *image)
{
    const struct kallsyms *kallsyms = kernel_kallsyms(image->set);
    uint64_t address = image->identity.instance;
    for (size_t i = kallsyms_first_from(kallsyms, address);
         i < kallsyms->entries.count && kallsyms->entries.items[i].address == address; i++) {
        if (strcmp(kallsyms->entries.items[i].name, image->identity.name) == 0)
            return true;
    }
    return false;
}

bool kernel_read_part_from_kcore(struct image *image)
{
    uint64_t start = image->identity.instance;
    return image->set->finder.paths.kcore_dir &&
           (image->identity.kind == IMAGE_MODULE || was_there_at_copy(image)) &&
           read_from_kcore(image, start, add_saturating(start, image->size));
}

static uint64_t find_shift(struct image *image, const struct elf_file *vmlinux)
{
    struct kernel *kernel = kernel_of(image);
    if (!kernel->anchor_address)
        kallsyms_of(image->set, kernel);
    if (!kernel->anchor_address)
        return 0;
    uint64_t linked = 0;
    if (elf_file_find_symbol(vmlinux, anchor_name_of(kernel), &linked))
        return kernel->anchor_address - linked;

    // In a stripped image, _text comes first. kallsyms knows it even if the capture does not.
    uint64_t text = kallsyms_address_of(kallsyms_of(image->set, kernel), DEFAULT_ANCHOR);
    segment_list segments = {0};
    if (elf_file_add_segments(vmlinux, &segments) && segments.count)
        linked = segments.items[0].link_address;
    VEC_FREE(&segments);
    return (text ? text : kernel->anchor_address) - linked;
}

void kernel_read_code(struct image *image)
{
    struct kernel *kernel = kernel_of(image);
    struct image_code *code = &image->code;
    if (kernel == &image->set->host)
        read_from_kcore(image, 0, UINT64_MAX);
    struct finding vmlinux;
    error_free(finder_find(&image->set->finder, &image->identity, &vmlinux));
    if (vmlinux.file)
        kernel->shift = find_shift(image, vmlinux.file);

    if (code->is_from_kcore) {
        image->debug_file = vmlinux.file;
        if (vmlinux.problem && image->set->finder.paths.vmlinux)
            notes_add(&image->set->notes, "%s", vmlinux.problem);
        free(vmlinux.problem);
        VEC_FOR (segment, &code->segments)
            segment->link_address = segment->offset - kernel->shift;
        return;
    }
    code->finding = vmlinux;
    if (vmlinux.file && !elf_file_add_segments(vmlinux.file, &code->segments))
        code->segments.count = 0;
    VEC_FOR (segment, &code->segments)
        segment->offset = segment->link_address + kernel->shift;
}

/** NULL if there is none with symbols. */
static const struct elf_file *vmlinux_of(struct image *image)
{
    const struct elf_file *file = image_code(image)->finding.file;
    if (file && (image->code.is_from_kcore || !elf_file_has_symtab(file)))
        file = image_separate_debug_file(image);
    return file && elf_file_has_symtab(file) ? file : NULL;
}

bool kernel_add_symbols(struct image *image)
{
    struct kernel *kernel = kernel_of(image);
    const struct kallsyms *kallsyms = kallsyms_of(image->set, kernel);
    bool prefers_list =
        kernel == &image->set->host && image->set->finder.paths.kallsyms && kallsyms->entries.count;
    const struct elf_file *vmlinux = prefers_list ? NULL : vmlinux_of(image);
    if (vmlinux && !elf_file_add_symbols(vmlinux, &image->code.segments, &image->symbols))
        return false;

    bool has_own_symbols = image->symbols.count > 0;
    for (size_t i = 0; i < kallsyms->entries.count; i++) {
        const struct kallsym *entry = &kallsyms->entries.items[i];
        if (kallsym_is_code(entry) && (entry->module || !has_own_symbols) &&
            !VEC_PUSH(&image->symbols, kallsyms_symbol_at(kallsyms, i, 0)))
            return false;
    }
    return true;
}

static bool index_globals(struct image_set *set)
{
    struct kernel *kernel = &set->host;
    VEC_FOR (entry, &kernel_kallsyms(set)->entries) {
        if ((entry->type == 'T' || entry->type == 'W') &&
            !VEC_PUSH(&kernel->globals, (struct named_number){entry->name, entry->address}))
            return false;
    }
    const struct elf_file *vmlinux = kernel->image ? vmlinux_of(kernel->image) : NULL;
    if (!vmlinux)
        return true;
    struct symbol_reader reader = symbol_reader_for(vmlinux);
    size_t section = 0;
    for (struct symbol symbol; symbol_reader_next_code(&reader, &symbol, &section);) {
        struct named_number global = {symbol.linkage_name, symbol.start + kernel->shift};
        if (symbol.binding != BINDING_LOCAL && !VEC_PUSH(&kernel->globals, global))
            return false;
    }
    return true;
}

bool kernel_find_global(struct image_set *set, const char *name, uint64_t *address)
{
    struct kernel *kernel = &set->host;
    if (!kernel->has_read_globals) {
        kernel->has_read_globals = true;
        if (!index_globals(set))
            kernel->globals.count = 0;
        name_index_finish(&kernel->globals);
    }
    return name_index_find(&kernel->globals, name, address);
}

void kernel_free(struct kernel *kernel)
{
    kallsyms_free(&kernel->kallsyms);
    VEC_FREE(&kernel->globals);
}
