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

/**
 * The address in 16 columns, then the parts asked for. One that @follows_call is named after that
 * call, since a call that never returns, as of abort(), can be the last of its function.
 */
void code_write_frame(struct output *output, const struct map *map, uint64_t address,
                      bool follows_call, struct place_parts parts);

static inline void code_write_place(struct output *output, const struct map *map, uint64_t address,
                                    struct place_parts parts)
{
    code_write_frame(output, map, address, false, parts);
}

/** The flags column, with its blanks on both sides. */
void code_write_flags(struct output *output, uint32_t flags);
