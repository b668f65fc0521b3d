// What each call of one function cost, from its entry until its caller goes on. So a call includes
// its callees, those that it tail-calls too.
#pragma once

#include "analysis/stacks/stacks.h"
#include "timeline/filter.h"

enum {
    SLOWEST_CALLS_KEPT = 10
};

struct call_cost {
    struct task task;
    uint64_t start; // a time
    uint64_t instructions;
    uint64_t duration_ns; // these mean something only with exact time
    uint64_t time_in[ACTIVITY_COUNT];
};

/** With an even number of calls, the median is the lower of the two in the middle. */
struct spread {
    uint64_t least;
    uint64_t median;
    uint64_t greatest;
};

/** A zeroed one is empty. */
struct call_costs {
    const char *name;
    bool has_durations;
    uint64_t whole_calls;
    uint64_t partial_calls; // whose start or end is not in the trace; they are left out of the rest
    struct spread instructions;
    struct spread duration_ns;
    VEC(struct call_cost) slowest; // the slowest first: by duration, or else by instructions
    struct stacks stacks;
};

/** @timeline is ordered, and has switch events. @filter is asked about each call's start. */
MUST_CHECK struct error *call_costs_gather(struct call_costs *costs, const char *name,
                                           struct timeline *timeline, const struct filter *filter);

void call_costs_free(struct call_costs *costs);
