// When to read which ring, and how much: the policy alone, with no kernel and no clock behind it.
#pragma once

#include "base/error.h"

enum {
    DRAIN_BATCH_PAGES = 32, // the most that one read asks for
    DRAIN_TURN_PAGES = 256, // then the other rings have their turn
};

/** Reads up to @most pages of a ring. Fewer mean that it has no more for now. */
typedef struct error *drain_read_fn(void *context, size_t ring, size_t most, size_t *pages);

struct drain_share {
    size_t allowance;  // pages that it may still give in this period
    size_t pages;      // that it gave in the last pass
    bool is_caught_up; // the last pass took all that it had
};

struct drain {
    drain_read_fn *read;
    void *context;
    struct drain_share *shares; // one for each ring; the caller's
    size_t ring_count;
};

/** Gives each ring @quota pages. What was left of the last period's is not carried over. */
void drain_start_period(struct drain *drain, size_t quota);

/** Reads until each ring is caught up or has used its allowance. */
MUST_CHECK struct error *drain_pass(struct drain *drain);

/** Reads up to @bound pages of each ring, whatever its allowance, which stays as it is. */
MUST_CHECK struct error *drain_flush(struct drain *drain, size_t bound);
