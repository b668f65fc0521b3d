// Sums of a timeline: how often each range ran, by thread, CPU and image. Names nothing.
#pragma once

#include "timeline/filter.h"
#include "timeline/timeline.h"

struct totals {
    uint64_t instructions;
    uint64_t branches; // taken
    uint64_t cycles;
    uint64_t entries; // executions of a function's first instruction
    uint64_t gaps;
};

/** Who ran code, and whose code. */
struct site {
    struct task task;
    int32_t cpu;
    struct image *image; // NULL if no map covers the address
    struct totals totals;
    size_t sibling; // 1 + the index of another site with the same key in the table, or 0
};

struct range_count {
    struct range range; // its start is an offset in the site's image. Empty if it has only cycles
    size_t site;
    uint64_t executions;
    uint64_t taken;
    uint64_t cycles; // counted at its last instruction
};

/** A zeroed one is empty. */
struct counts {
    VEC(struct site) sites;
    VEC(struct range_count) ranges;
    struct table site_indexes; // + 1
    struct table range_indexes;
};

struct counts_options {
    const struct filter *filter; // all but its symbols, which need names
    bool by_cpu;                 // otherwise every site's CPU is -1
    bool by_range;               // otherwise only the sites' totals are kept
};

/** Adds up what is left of @timeline. */
MUST_CHECK struct error *counts_gather(struct counts *counts, struct timeline *timeline,
                                       const struct counts_options *options);

void counts_free(struct counts *counts);

static inline void totals_add(struct totals *sum, const struct totals *part)
{
    sum->instructions += part->instructions;
    sum->branches += part->branches;
    sum->cycles += part->cycles;
    sum->entries += part->entries;
    sum->gaps += part->gaps;
}
