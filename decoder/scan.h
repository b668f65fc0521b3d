// Reading code forwards, to the next instruction that the trace has something to say about.
#pragma once

#include "decoder/flow.h"

/** A place in the code. */
struct position {
    uint64_t address;
    enum isa isa;
};

struct scan {
    struct range range;     // as if not taken; with no instructions if not even one is whole
    struct position target; // of a direct branch
    bool must_be_taken;
};

/** Reads from @from until a branch or waypoint, the address @limit, or the end of @region. */
struct scan scan_code(const struct code_region *region, struct position from, uint64_t limit,
                      bool waits_are_waypoints);

/** How a run of instructions whose end is known came to that end. */
enum run_end {
    RUN_INTERRUPTED, // it holds no branch or waypoint, for that would have had an atom
    RUN_NOT_TAKEN,
    RUN_TAKEN,
    RUN_TO_SOURCE,   // it alone may hold several branches, of which only the last was taken
    RUN_STRAIGHT_ON, // the next instruction followed, so only a branch that must be was taken
};

/** A Q element has no atom. How its run, which ends at @end, came to lead to @destination. */
static inline enum run_end run_end_of_q(uint64_t end, uint64_t destination)
{
    return end == destination ? RUN_STRAIGHT_ON : RUN_TAKEN;
}

/**
 * Adds the instructions that begin in [@from, @end) to @flow, and describes the last range in
 * @last. Returns false, after beginning a gap, if code is missing or contradicts the trace.
 */
bool scan_add_run(struct flow *flow, struct position from, uint64_t end, enum run_end how,
                  struct scan *last);

/** Enters the region at @from, and returns it. Without an instruction there: a gap, and NULL. */
struct known_region *scan_enter(struct flow *flow, struct position from);
