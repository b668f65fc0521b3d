// A copy of /proc/kallsyms, or a System.map: lines of ADDRESS TYPE NAME, and perhaps [MODULE].
#pragma once

#include "machine/symbols.h"
#include "machine/text_file.h"

struct kallsym {
    uint64_t address;
    const char *name;
    const char *module; // in brackets; NULL for the kernel's own
    char type;          // as nm has it
};

/** A zeroed one is empty. */
struct kallsyms {
    struct text_file text;
    VEC(struct kallsym) entries; // by address
};

/** Reads `text`. Skips other lines, and addresses that kptr_restrict hid. False if no memory. */
MUST_CHECK bool kallsyms_parse(struct kallsyms *kallsyms);

/** The address of the kernel's own symbol called @name, or 0. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);

/** Adapts a list from another boot: moves the kernel's own symbols, and drops all others. */
void kallsyms_move(struct kallsyms *kallsyms, uint64_t shift);

/** The index of the first entry at or above @address. */
size_t kallsyms_first_from(const struct kallsyms *kallsyms, uint64_t address);

bool kallsym_is_code(const struct kallsym *entry);

/** The function that holds @address, or NULL. The last entry has no known end, and holds none. */
const struct kallsym *kallsyms_function_at(const struct kallsyms *kallsyms, uint64_t address);

/** The entry at @index as a symbol of an image whose offsets count from the address @base. */
struct symbol kallsyms_symbol_at(const struct kallsyms *kallsyms, size_t index, uint64_t base);

void kallsyms_free(struct kallsyms *kallsyms);
