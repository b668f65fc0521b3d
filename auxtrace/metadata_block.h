// The layout of one CPU's block in CoreSight's AUXTRACE_INFO record.
#pragma once

#include "base/cursor.h"
#include "base/trace_unit.h"

struct block_kind {
    uint64_t magic;
    enum trace_protocol protocol;
    const char *name;
    uint64_t least_count;       // of parameters. Version 0 has exactly these, and does not say so
    const char *parameters[10]; // their names, and then NULL
};

struct metadata_block {
    const struct block_kind *kind;
    int64_t cpu;
    struct cursor parameters; // 64-bit words
};

/** NULL if @magic marks no known trace unit. */
const struct block_kind *block_kind_find(uint64_t magic);

/** Consumes a block. False, with nothing consumed, if no whole one of a known kind comes next. */
bool metadata_block_read(struct cursor *words, uint64_t version, struct metadata_block *block);
