// Functions, as call stacks know them: one object for each, so that equal ones are equal pointers.
#pragma once

#include "machine/maps.h"

struct function {
    struct image *image;         // NULL if no map covers it
    const struct symbol *symbol; // NULL in code that has none
    uint64_t entry;              // an offset in the image; with no symbol, where it was first seen
    const char *name;            // with no symbol, the entry's address in the file
    size_t index;                // in the order in which they were met
    bool saves_context;          // setjmp and its kin, which return a second time
};

/** A function, and the addresses around one place in it that are surely its own. */
struct function_span {
    const struct function *function;
    uint64_t start;
    uint64_t end;
};

/** A zeroed set is empty. */
struct function_set {
    VEC(const struct function *) functions;
    struct table by_entry;
    struct table spans; // by map and address
    struct arena storage;
};

/** What holds @address in @map, which may be NULL. NULL if there is no memory. */
const struct function_span *function_set_find(struct function_set *set, const struct map *map,
                                              uint64_t address);

void function_set_free(struct function_set *set);

/** Whether @part is code of @whole that the compiler moved away, as in "parse.cold". */
bool function_is_part_of(const struct function *part, const struct function *whole);

/** Whether the compiler split a function into @start and @rest, as in "parse.part.0". */
bool function_is_rest_of(const struct function *rest, const struct function *start);

/** As symbol_is_named(); with no symbol, by the address that names it. */
bool function_is_called(const struct function *function, const char *name);
