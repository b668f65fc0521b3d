// Images: the code and symbols of one file or dump. Each is read when it is first needed, by
// whichever thread needs it, and does not change afterwards.
//
// Places in an image are "offsets". For a program or library they are offsets in its file, as maps
// give them. For the kernel they are run-time addresses.
#pragma once

#include "base/names.h"
#include "base/notes.h"
#include "machine/finder.h"

#include <pthread.h>
#include <stdatomic.h>

struct image_code {
    segment_list segments; // none if the image is missing
    struct finding finding;
};

struct image {
    struct image_identity identity;
    const char *short_name;
    // Of the kernel: a symbol whose run-time address is known, which gives the KASLR shift.
    const char *anchor_name;
    uint64_t anchor_address;

    struct image_set *set;
    atomic_bool has_read_code;
    atomic_bool has_read_symbols;
    atomic_bool has_sought_debug_file;
    struct image_code code;
    symbol_table symbols;
    struct elf_file *debug_file; // a separate one
    struct elf_file *mini_debug_file;
    struct arena storage;
};

struct image_set {
    struct finder finder;
    pthread_mutex_t lock; // held while any image is read, which may need another
    VEC(struct image *) images;
    struct table by_identity;
    struct names names;
    note_list notes; // about files that were read, or could not be
};

void image_set_init(struct image_set *set, const struct search_paths *paths);
void image_set_free(struct image_set *set);

/** The one image with this identity, which is copied. NULL if there is no memory. */
struct image *image_set_get(struct image_set *set, const struct image_identity *identity);

/** Adds what the user should know about the files that were used. Call it after decoding. */
void image_set_add_notes(struct image_set *set, note_list *notes);

const struct image_code *image_code(struct image *image);
const symbol_table *image_symbols(struct image *image);

/**
 * The file that holds the image's DWARF, its own or a separate one, or NULL. Its addresses are the
 * segments' link addresses. NULL for a kernel module, whose DWARF is not relocated.
 */
const struct elf_file *image_debug_file(struct image *image);

/** Why the image has no code, and how to mend that. */
const char *image_problem(struct image *image);

/** The segment that holds @offset, or NULL. */
const struct segment *image_segment_at(struct image *image, uint64_t offset);

/** Whether the bytes are surely those that ran: the build ID matches, and nothing patches them. */
bool image_is_verified(const struct image *image);

static inline bool image_is_in_kernel(const struct image *image)
{
    return image->identity.kind == IMAGE_KERNEL || image->identity.kind == IMAGE_MODULE;
}

/** False for 32-bit code, and for an image that is missing. */
bool image_is_aarch64(struct image *image);
