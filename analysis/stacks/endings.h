// How each thread, or each CPU, ended: its last branches and its final stack.
#pragma once

#include "analysis/stacks/stacks.h"
#include "analysis/stacks/trail.h"
#include "timeline/filter.h"
#include "timeline/sampler.h"

struct code_place {
    uint64_t address;
    const struct map *map;
    bool follows_call;
};

struct ending {
    struct task task; // the last
    int32_t cpu;
    uint64_t time;
    struct trail trail;
    VEC(struct code_place) stack; // where it was, then each return address
    size_t frames_left_out;
    bool ends_in_gap; // then the stack is the one before it

    struct code_place position;
    const struct thread_stack *live_stack; // if `stack` has yet to be copied from it
};

struct endings_options {
    const struct filter *filter;
    size_t branch_count;
    size_t max_frames;
    bool is_per_cpu;
};

/** A zeroed one is empty. */
struct endings {
    struct endings_options options;
    VEC(struct ending) list; // the last to end first; or by CPU
    struct table indexes;
    struct stacks stacks;
};

/** What the sampler must be asked for. */
struct itrace endings_itrace(void);

MUST_CHECK struct error *endings_gather(struct endings *endings, struct sampler *sampler,
                                        const struct endings_options *options);

void endings_free(struct endings *endings);
