#include "machine/image.h"

#include "machine/debug_files.h"
#include "machine/demangle.h"
#include "machine/elf_symbols.h"
#include "machine/jitdump.h"
#include "machine/module.h"
#include "machine/plt.h"

#include <inttypes.h>
#include <string.h>

void image_set_init(struct image_set *set, const struct search_paths *paths)
{
    *set =
        (struct image_set){.finder.paths = *paths, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
}

void image_set_free(struct image_set *set)
{
    VEC_FOR (entry, &set->images) {
        struct image *image = *entry;
        symbol_table_free(&image->symbols);
        arena_free(&image->storage);
        VEC_FREE(&image->made_code);
        free(image->side_file);
        elf_file_free(image->debug_file);
        elf_file_free(image->mini_debug_file);
        VEC_FREE(&image->code.segments);
        elf_file_free(image->code.finding.file);
        free(image->code.finding.problem);
        free(image);
    }
    VEC_FREE(&set->images);
    VEC_FOR (recorded, &set->recorded_files)
        VEC_FREE(&recorded->symbols);
    VEC_FREE(&set->recorded_files);
    table_free(&set->recorded_by_name);
    kernel_free(&set->host);
    kernel_free(&set->guest);
    table_free(&set->by_identity);
    names_free(&set->names);
    notes_free(&set->notes);
    finder_free(&set->finder);
    pthread_mutex_destroy(&set->lock);
}

struct image *image_set_get(struct image_set *set, const struct image_identity *identity)
{
    char id_text[BUILD_ID_TEXT_SIZE + sizeof(" 99 0123456789abcdef")];
    size_t length = strlen(build_id_format(&identity->build_id, id_text));
    snprintf(id_text + length, sizeof(id_text) - length, " %d %" PRIx64, (int)identity->kind,
             identity->instance);
    const char *name = names_intern(&set->names, identity->name);
    const char *id = names_intern(&set->names, id_text);
    if (!name || !id)
        return NULL;
    struct image *image = table_get(&set->by_identity, (uintptr_t)name, (uintptr_t)id);
    if (image)
        return image;

    image = calloc(1, sizeof(*image));
    if (!image || !VEC_PUSH(&set->images, image)) {
        free(image);
        return NULL;
    }
    image->identity = *identity;
    image->identity.name = name;
    image->short_name = identity->kind == IMAGE_ANONYMOUS ? name : path_base_name(name);
    image->set = set;
    return table_put(&set->by_identity, (uintptr_t)name, (uintptr_t)id, image) ? image : NULL;
}

struct recorded_file *image_set_record_file(struct image_set *set, const char *name)
{
    const char *key = names_intern(&set->names, name);
    bool is_added =
        key && VEC_PUSH(&set->recorded_files, (struct recorded_file){0}) &&
        table_put_number(&set->recorded_by_name, (uintptr_t)key, 0, set->recorded_files.count);
    return is_added ? VEC_LAST(&set->recorded_files) : NULL;
}

const struct recorded_file *image_recorded_file(const struct image *image)
{
    const struct image_set *set = image->set;
    size_t number = table_get_number(&set->recorded_by_name, (uintptr_t)image->identity.name, 0);
    return number ? &set->recorded_files.items[number - 1] : NULL;
}

static void read_file_code(struct image *image)
{
    struct image_code *code = &image->code;
    error_free(finder_find(&image->set->finder, &image->identity, &code->finding));
    if (code->finding.file && !elf_file_add_segments(code->finding.file, &code->segments))
        code->segments.count = 0;
}

static void read_kernel_made_code(struct image *image)
{
    if (!kernel_read_part_from_kcore(image) &&
        asprintf(&image->code.finding.problem,
                 "%s: the kernel made this code as it ran, so only a copy of its memory has it. %s",
                 image->identity.name,
                 image->set->finder.is_for_simpleperf
                     ? "simpleperf makes none"
                     : "Record with --kcore, once the code is loaded") < 0)
        image->code.finding.problem = NULL;
}

/** An image that there is no memory to read counts as missing. */
static void read_code(struct image *image)
{
    image->code.finding.fault = GAP_MISSING_CODE;
    switch (image->identity.kind) {
    case IMAGE_FILE:
    case IMAGE_VDSO:
        read_file_code(image);
        break;
    case IMAGE_KERNEL:
    case IMAGE_GUEST_KERNEL:
        kernel_read_code(image);
        break;
    case IMAGE_MODULE:
        module_read_code(image);
        break;
    case IMAGE_KERNEL_CODE:
        read_kernel_made_code(image);
        break;
    case IMAGE_JIT: // it is read with the capture's records
    case IMAGE_ANONYMOUS:
        break;
    }
}

static void read_once(struct image *image, atomic_bool *is_done, void (*read)(struct image *))
{
    if (likely(atomic_load_explicit(is_done, memory_order_acquire)))
        return;
    pthread_mutex_lock(&image->set->lock);
    if (!atomic_load_explicit(is_done, memory_order_relaxed))
        read(image);
    atomic_store_explicit(is_done, true, memory_order_release);
    pthread_mutex_unlock(&image->set->lock);
}

static void seek_debug_file(struct image *image)
{
    const struct elf_file *file = image_code(image)->finding.file;
    if (file && !image->code.is_from_kcore)
        image->debug_file = debug_file_find(&image->set->finder, file, image->identity.name);
}

const struct elf_file *image_separate_debug_file(struct image *image)
{
    read_once(image, &image->has_sought_debug_file, seek_debug_file);
    return image->debug_file;
}

const struct elf_file *image_debug_file(struct image *image)
{
    const struct elf_file *file = image_code(image)->finding.file;
    if (!file || image->identity.kind == IMAGE_MODULE || image->identity.kind == IMAGE_KERNEL_CODE)
        return NULL;
    if (!elf_file_has_dwarf(file))
        file = image_separate_debug_file(image);
    return file && elf_file_has_dwarf(file) ? file : NULL;
}

/** Where the symbols of a stripped file went, or NULL. */
static const struct elf_file *find_stripped_symbols(struct image *image)
{
    const struct elf_file *debug_file = image_separate_debug_file(image);
    if (debug_file && elf_file_has_symtab(debug_file))
        return debug_file;
    AUTO(error_free)
    struct error *error = debug_file_unpack_mini(image->code.finding.file, &image->mini_debug_file);
    if (error)
        notes_add(&image->set->notes, "%s, so some functions have no name", error->message);
    return image->mini_debug_file;
}

static bool add_file_symbols(struct image *image)
{
    const struct elf_file *file = image->code.finding.file;
    const segment_list *segments = &image->code.segments;
    if (!file)
        return true;
    const struct elf_file *more = elf_file_has_symtab(file) ? NULL : find_stripped_symbols(image);
    return elf_file_add_symbols(file, segments, &image->symbols) &&
           (!more || elf_file_add_symbols(more, segments, &image->symbols)) &&
           plt_add_symbols(file, segments, &image->storage, &image->symbols);
}

static bool add_own_symbols(struct image *image)
{
    switch (image->identity.kind) {
    case IMAGE_FILE:
    case IMAGE_VDSO:
        return add_file_symbols(image);
    case IMAGE_KERNEL:
    case IMAGE_GUEST_KERNEL:
        return kernel_add_symbols(image);
    case IMAGE_MODULE:
        return image->symbols.count || module_add_listed_symbols(image);
    case IMAGE_KERNEL_CODE:
        return VEC_PUSH(&image->symbols,
                        (struct symbol){.end = image->size, .linkage_name = image->identity.name});
    case IMAGE_ANONYMOUS:
        return jit_add_listed_symbols(image);
    case IMAGE_JIT:
        break;
    }
    return true;
}

static bool add_recorded_symbols(struct image *image)
{
    const struct recorded_file *recorded = image_recorded_file(image);
    if (!recorded || image->symbols.count)
        return true;
    VEC_FOR (symbol, &recorded->symbols) {
        if (!VEC_PUSH(&image->symbols, *symbol))
            return false;
    }
    return true;
}

static void settle_names(struct image *image)
{
    if (image->set->finder.paths.keeps_mangled_names) {
        symbol_table_keep_mangled(&image->symbols);
        return;
    }
    VEC_FOR (symbol, &image->symbols) {
        if (!demangle_is_built_in() && name_is_mangled(symbol->linkage_name)) {
            notes_add(&image->set->notes,
                      "C++ and Rust names stay mangled, since this build leaves out libiberty");
            return;
        }
    }
}

static void read_symbols(struct image *image)
{
    if (!add_own_symbols(image) || !add_recorded_symbols(image))
        image->symbols.count = 0;
    symbol_table_finish(&image->symbols);
    settle_names(image);
}

void image_set_add_notes(struct image_set *set, note_list *notes)
{
    pthread_mutex_lock(&set->lock);
    const struct image *kernel = set->host.image;
    if (kernel && kernel->was_decoded && !kernel->code.is_from_kcore)
        notes_add(notes,
                  "kernel code was read from %s, which may not be what ran: a kernel patches "
                  "itself%s",
                  kernel->code.finding.file->path,
                  set->finder.is_for_simpleperf ? ""
                                                : ". Record with --kcore for the code as it was");
    VEC_FOR (note, &set->notes)
        notes_add(notes, "%s", *note);
    pthread_mutex_unlock(&set->lock);
}

const struct image_code *image_code(struct image *image)
{
    read_once(image, &image->has_read_code, read_code);
    return &image->code;
}

const symbol_table *image_symbols(struct image *image)
{
    image_code(image);
    read_once(image, &image->has_read_symbols, read_symbols);
    return &image->symbols;
}

const char *image_problem(struct image *image)
{
    return image_code(image)->finding.problem;
}

const struct segment *image_segment_at(struct image *image, uint64_t offset)
{
    const struct image_code *code = image_code(image);
    VEC_FOR (segment, &code->segments) {
        if (offset - segment->offset < segment->size)
            return segment;
    }
    return NULL;
}

uint64_t image_link_address(struct image *image, uint64_t offset)
{
    const struct segment *segment = image_segment_at(image, offset);
    return segment ? segment->link_address + (offset - segment->offset) : offset;
}

bool image_is_aarch64(struct image *image)
{
    const struct image_code *code = image_code(image);
    return (code->finding.file ? code->finding.file->machine : code->machine) == EM_AARCH64;
}
