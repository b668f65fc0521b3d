// A kernel's code and symbols, from a copy of its memory (kcore), vmlinux and kallsyms, and what
// these say about its modules and the code that it generates.
//
// But for kernel_free(), these are for those who read images, and so hold the image set's lock.
#pragma once

#include "machine/kallsyms.h"
#include "machine/name_index.h"

struct image;
struct image_set;

/** A zeroed one knows nothing. */
struct kernel {
    struct image *image;
    // A symbol whose run-time address is known, which gives the KASLR shift.
    const char *anchor_name;
    uint64_t anchor_address;

    struct kallsyms kallsyms;  // its text is at first the capture's own, if it has one
    const char *kallsyms_path; // NULL unless it was read from a file
    bool has_read_kallsyms;
    bool has_stale_kcore;
    uint64_t shift; // from vmlinux's addresses to those at run time
    name_index globals;
    bool has_read_globals;
};

/** For the image of the host's kernel, or of a guest's. */
void kernel_read_code(struct image *image);
MUST_CHECK bool kernel_add_symbols(struct image *image);

/** The host's, at the addresses of the recording. Empty if there is none. */
const struct kallsyms *kernel_kallsyms(struct image_set *set);

/** Takes the code of a module, or of generated code, from kcore. False if that lacks it. */
bool kernel_read_part_from_kcore(struct image *image);

/** Where a function lies that a module may call. False if that is not known. */
bool kernel_find_global(struct image_set *set, const char *name, uint64_t *address);

void kernel_free(struct kernel *kernel);
