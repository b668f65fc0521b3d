// Addresses and kinds of branch, as `perf script` writes them.
#pragma once

#include "base/output.h"
#include "timeline/sample.h"

enum {
    ADDRESS_WIDTH = 16
};

struct place_parts {
    bool symbol;
    bool offset;
    bool file;
};

/** "main+0x10", or "[unknown]". */
void code_write_symbol(struct output *output, const struct map *map, uint64_t address,
                       bool with_offset);

/** The address in 16 columns, then the parts asked for. */
void code_write_place(struct output *output, const struct map *map, uint64_t address,
                      struct place_parts parts);

/** The flags column, with its blanks on both sides. */
void code_write_flags(struct output *output, uint32_t flags);
