// Images: the code and symbols of one file or dump. Each is read when it is first needed, by
// whichever thread needs it, and does not change afterwards.
//
// Places in an image are "offsets". For a program or library they are offsets in its file, as maps
// give them. For the kernel and for anonymous memory they are run-time addresses. For a module, and
// for code that the kernel made, they count from the start of its memory.
#pragma once

#include "base/names.h"
#include "base/notes.h"
#include "machine/finder.h"
#include "machine/kernel.h"

#include <pthread.h>
#include <stdatomic.h>

struct image_code {
    segment_list segments; // none if the image is missing
    struct finding finding;
    bool is_from_kcore;      // which is then the finding's file
    uint16_t machine;        // EM_AARCH64 and so on, where there is no ELF file to say so
    uint64_t unknown_target; // an offset that stands for any place not known: see module.h. Or 0
};

/** What the recorder saved about a file, which serves where the file itself is not at hand. */
struct recorded_file {
    uint64_t link_address; // of some code
    uint64_t offset;       // of the same
    symbol_table symbols;
};

struct image {
    struct image_identity identity;
    const char *short_name;
    uint64_t size; // of a module's memory, or of kernel code

    struct image_set *set;
    atomic_bool has_read_code;
    atomic_bool has_read_symbols;
    atomic_bool has_sought_debug_file;
    atomic_bool was_decoded; // a decoder has asked for some of its bytes
    struct image_code code;
    symbol_table symbols;
    struct elf_file *debug_file; // a separate one
    struct elf_file *mini_debug_file;
    char *side_file; // the path of a JIT's dump or list of names
    byte_vec made_code;
    struct arena storage;
};

struct image_set {
    struct finder finder;
    pthread_mutex_t lock; // held while any image is read, which may need another
    VEC(struct image *) images;
    struct table by_identity;
    struct names names;
    struct kernel host;
    struct kernel guest;
    VEC(struct recorded_file) recorded_files;
    struct table recorded_by_name; // index + 1
    note_list notes;               // about files that were read, or could not be
};

void image_set_init(struct image_set *set, const struct search_paths *paths);
void image_set_free(struct image_set *set);

/** The one image with this identity, which is copied. NULL if there is no memory. */
struct image *image_set_get(struct image_set *set, const struct image_identity *identity);

/** An entry to be filled in before the next call. NULL if there is no memory. */
struct recorded_file *image_set_record_file(struct image_set *set, const char *name);

/** NULL if the recorder saved nothing about it. */
const struct recorded_file *image_recorded_file(const struct image *image);

/** Adds what the user should know about the files that were used. Call it after decoding. */
void image_set_add_notes(struct image_set *set, note_list *notes);

const struct image_code *image_code(struct image *image);
const symbol_table *image_symbols(struct image *image);

/**
 * The file that holds the image's DWARF, its own or a separate one, or NULL. Its addresses are the
 * segments' link addresses. NULL for a kernel module, whose DWARF is not relocated.
 */
const struct elf_file *image_debug_file(struct image *image);

/** The file that holds what the image's own lacks, or NULL. For kcore, that is vmlinux. */
const struct elf_file *image_separate_debug_file(struct image *image);

/** Why the image has no code, and how to mend that. */
const char *image_problem(struct image *image);

/** The segment that holds @offset, or NULL. */
const struct segment *image_segment_at(struct image *image, uint64_t offset);

/** The address that the file's symbols and DWARF give @offset; @offset if no segment has it. */
uint64_t image_link_address(struct image *image, uint64_t offset);

/** Whether the bytes are surely those that ran: the build ID matches, and nothing patches them. */
static inline bool image_is_verified(const struct image *image)
{
    return image->identity.kind == IMAGE_FILE && image->identity.build_id.size > 0;
}

static inline bool image_is_in_kernel(const struct image *image)
{
    enum image_kind kind = image->identity.kind;
    return kind == IMAGE_KERNEL || kind == IMAGE_MODULE || kind == IMAGE_KERNEL_CODE;
}

/** False for 32-bit code, and for an image that is missing. */
bool image_is_aarch64(struct image *image);
