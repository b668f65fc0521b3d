// The named stretches of one image's code. Knows no file format.
#pragma once

#include "base/vec.h"

enum symbol_binding {
    BINDING_WEAK,
    BINDING_LOCAL,
    BINDING_GLOBAL
}; // the best name is last

/** Offsets are the image's: see image.h. */
struct symbol {
    uint64_t start;
    uint64_t end;
    const char *name;           // borrowed
    const struct symbol *outer; // one that begins earlier and may go on after this one
    uint8_t binding;
    bool is_sized; // otherwise `end` is only a limit, and it runs up to the next symbol
};

typedef VEC(struct symbol) symbol_table;

/** Sorts, keeps one name for each address, and ends unsized symbols. Add nothing after it. */
void symbol_table_finish(symbol_table *table);

/** The innermost symbol at @offset, or NULL. @until, if given, gets where that answer changes. */
const struct symbol *symbol_table_find(const symbol_table *table, uint64_t offset, uint64_t *until);
