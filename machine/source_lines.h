// Where in the source an instruction comes from, by the DWARF of image_debug_file().
// A compilation unit is read when an address in it is first asked for. For one thread at a time.
#pragma once

#include "machine/image.h"

/** A function as DWARF has it: one that stands by itself, or one inlined copy. */
struct source_function {
    const char *name;         // NULL if DWARF gives none
    const char *linkage_name; // mangled, or else the same
    const char *file;         // where it is declared, or NULL
    uint32_t line;
    const struct source_place *inlined_at; // the call that it replaces; NULL if it is not inlined
};

/** Equal places are equal pointers, and so are equal file names. */
struct source_place {
    const char *file; // with the compiler's folder, and without "." or ".." where that can be
    uint32_t line;    // from 1
    const struct source_function *function; // the innermost; NULL in assembly
};

/** A zeroed one is ready. It owns all that it returns, and must be freed before the images. */
struct source_lines {
    VEC(struct debug_info *) infos;
    struct table infos_by_image;
    struct table places;
    struct names names;
    struct arena storage;
};

/** Sets @out to NULL if nothing is known of @offset. Damaged DWARF counts as none. */
MUST_CHECK struct error *source_lines_find(struct source_lines *lines, struct image *image,
                                           uint64_t offset, const struct source_place **out);

void source_lines_free(struct source_lines *lines);

/** The next frame outwards from @place, or NULL. */
static inline const struct source_place *source_place_caller(const struct source_place *place)
{
    return place->function ? place->function->inlined_at : NULL;
}
