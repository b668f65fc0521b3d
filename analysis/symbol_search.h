// Finds functions by the name that a user types. Every command that takes a SYMBOL goes by this.
#pragma once

#include "machine/image.h"

struct symbol_match {
    struct image *image;
    const struct symbol *symbol;
};

enum {
    MAX_NEAREST_NAMES = 3
};

/** A zeroed one, with its `name`, is ready. */
struct symbol_search {
    const char *name; // as symbol_is_named() takes it
    VEC(struct symbol_match) matches;
    struct {
        const char *name;
        size_t distance;
    } nearest[MAX_NEAREST_NAMES]; // of the other names, the nearest first
    size_t nearest_count;
};

/** Mangled or not, or an alias. A compiler's copy, as "parse.isra.0" is, has the name too. */
bool symbol_is_named(const struct symbol *symbol, const char *name);

/** Adds @candidate to the matches or, if it is near, to the nearest. */
MUST_CHECK struct error *symbol_search_try(struct symbol_search *search,
                                           struct symbol_match candidate);

/** Adds what @image has. */
MUST_CHECK struct error *symbol_search_in(struct symbol_search *search, struct image *image);

/**
 * Whether a match is an IFUNC whose implementations go by other names, as in the C library. Calls
 * of it then run no code that the search has found.
 */
bool symbol_search_misses_implementations(const struct symbol_search *search);

#define IFUNC_ADVICE                                                                               \
    "is an IFUNC, which only chooses an implementation; name that, as `report --sort sym` shows "  \
    "it"

/** Writes "; did you mean A, B or C?", or nothing if no name is near. Returns @text. */
const char *symbol_search_suggest(const struct symbol_search *search, char *text, size_t size);

void symbol_search_free(struct symbol_search *search);
