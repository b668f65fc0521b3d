// Sums of a timeline: how often each run of code ran and where it led, by thread, CPU and image.
// Names nothing. Places are offsets in images, so that the sums hold wherever an image was mapped.
#pragma once

#include "timeline/filter.h"
#include "timeline/timeline.h"

struct totals {
    uint64_t instructions;
    uint64_t user_instructions; // outside the kernel and its modules; only reports count them
    uint64_t branches;          // taken
    uint64_t cycles;
    uint64_t entries; // executions of a function's first instruction
    uint64_t gaps;
};

/** Stands for runs that were not kept. A site may have several for one function. */
struct function_count {
    const struct symbol *symbol; // or NULL
    uint64_t instructions;
    uint64_t branches;
    uint64_t cycles;
    uint64_t entries;
};

/** Who ran code, and whose code. */
struct site {
    struct task task;
    int32_t cpu;
    struct image *image; // NULL if no map covers the address
    struct totals totals;
    VEC(struct function_count) functions;
    size_t sibling; // 1 + the index of another site with the same key in the table, or 0
};

/**
 * Instructions that ran one after another, through branches that were not taken. A run ends at a
 * taken branch, an exception or a break in the trace; so runs overlap, and an instruction ran as
 * often as all the runs that hold it.
 */
struct run_count {
    uint64_t start;
    uint32_t size;
    uint32_t instructions; // 0 for one that only marks where cycles were counted
    uint32_t site;
    uint8_t isa;
    uint8_t last_size; // of its last instruction
    uint8_t exit;      // the exit_kind of that, if it was ever taken
    uint64_t executions;
    uint64_t taken; // how often it ended in a taken branch
    uint64_t cycles;

    uint64_t usual_target; // spares most branches a look-up while counting
    uint64_t usual_target_count;
};

/** A taken branch. Those of one run add up to its `taken`. */
struct edge_count {
    size_t run;                 // whose last instruction it is
    struct image *target_image; // NULL if the target is not known, or no map covers it
    uint64_t target;
    uint64_t count;
};

/** A zeroed one is empty. */
struct counts {
    VEC(struct site) sites;
    VEC(struct run_count) runs;
    VEC(struct edge_count) edges;
};

struct counts_options {
    const struct filter *filter; // all but its symbols, which need names
    bool by_cpu;                 // otherwise every site's CPU is -1
    bool merges_threads;         // then every site's task is unknown
    bool by_run;                 // otherwise only the sites' totals are kept
    bool by_function;            // needs by_run, and keeps only the runs that no one symbol covers
    bool by_edge;                // needs by_run
    bool needs_code;             // a counts file then leaves out what ran in no binary at hand
};

static inline uint64_t run_last_offset(const struct run_count *run)
{
    return run->start + run->size - run->last_size;
}

/** Counts events that the caller takes from a timeline itself, for another purpose too. */
struct counter;

MUST_CHECK struct error *counter_new(struct counts *counts, const struct counts_options *options,
                                     struct counter **out);
MUST_CHECK struct error *counter_take(struct counter *counter, const struct event *event);

/** Completes the counts. */
MUST_CHECK struct error *counter_finish(struct counter *counter);

void counter_free(struct counter *counter);
DEFINE_AUTO(counter_free, counter)

/** Adds up what is left of @timeline. */
MUST_CHECK struct error *counts_gather(struct counts *counts, struct timeline *timeline,
                                       const struct counts_options *options);

void counts_free(struct counts *counts);

static inline void totals_add(struct totals *sum, const struct totals *part)
{
    sum->instructions += part->instructions;
    sum->user_instructions += part->user_instructions;
    sum->branches += part->branches;
    sum->cycles += part->cycles;
    sum->entries += part->entries;
    sum->gaps += part->gaps;
}
