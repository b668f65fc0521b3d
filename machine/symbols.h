// The named stretches of one image's code. Knows no file format.
//
// A large C++ program has far more symbols than a trace meets, so `name` is filled in only for
// those that the look-ups below return. Any thread may make them.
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
    const char *linkage_name;   // as the file has it; borrowed
    _Atomic(const char *) name; // demangled, at the symbol's first look-up; NULL until then
    const char **aliases;       // other linkage names of its address, ending in NULL; or NULL
    const struct symbol *outer; // one that begins earlier and may go on after this one
    uint8_t binding;
    bool is_sized; // otherwise `end` is only a limit, and it runs up to the next symbol
    bool is_ifunc; // its code only chooses the function that its callers get
};

typedef VEC(struct symbol) symbol_table;

/** Sorts, keeps one symbol for each address, and ends unsized symbols. Add nothing after it. */
void symbol_table_finish(symbol_table *table);

/** The innermost symbol at @offset, or NULL. @until, if given, gets where that answer changes. */
const struct symbol *symbol_table_find(const symbol_table *table, uint64_t offset, uint64_t *until);

/** The symbol at @index, for a walk through the whole table. */
const struct symbol *symbol_table_at(const symbol_table *table, size_t index);

/** Whether @name is its name, mangled or not, or an alias. */
bool symbol_has_name(const struct symbol *symbol, const char *name);

/** Makes each symbol's name its linkage name. */
void symbol_table_keep_mangled(symbol_table *table);

void symbol_table_free(symbol_table *table);

/** Arm's $x, $a, $t and $d only mark where code and data begin, and .L labels are the compiler's.
 */
static inline bool name_is_marker(const char *name)
{
    return name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}
