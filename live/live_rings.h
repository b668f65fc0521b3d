// The rings of all CPUs together: waits for them, drains them by the policy of drain.h, and merges
// their items by time.
#pragma once

#include "base/heap.h"
#include "live/cpu_ring.h"
#include "live/drain.h"
#include "live/instance.h"

#include <poll.h>

/** @ring_index counts rings in the order in which they were added. */
typedef struct error *ring_item_fn(void *context, size_t ring_index, const struct ring_item *item);

/** Set the first two members, and zero the rest. It must not move. */
struct live_rings {
    ring_item_fn *visit;
    void *context;

    VEC(struct cpu_ring) rings;
    VEC(struct drain_share) shares;
    VEC(struct pollfd) waits; // one for each ring, and room for the caller's
    heap by_time;
    uint64_t pass_time; // when the pass began
    uint64_t released;  // no item before this time is still to come
};

/** Adds a ring for each CPU that is online. */
MUST_CHECK struct error *live_rings_add(struct live_rings *set, const struct instance *instance);

void live_rings_free(struct live_rings *set);

/** The time on the rings' clock. */
MUST_CHECK struct error *live_rings_now(const struct live_rings *set, uint64_t *now);

void live_rings_start_period(struct live_rings *set, size_t quota);

/** Waits for @wake_fd, which may be -1, or for a ring that is filling and has allowance left. */
MUST_CHECK struct error *live_rings_wait(struct live_rings *set, int wake_fd, int timeout_ms,
                                         bool *is_filling);

/** Reads what the allowances let it, and visits the items that no ring can still precede. */
MUST_CHECK struct error *live_rings_drain(struct live_rings *set);

/** Visits all that happened until now, reading at most @bound pages of each ring. */
MUST_CHECK struct error *live_rings_flush(struct live_rings *set, size_t bound);

/** As a flush, once tracing is off: it holds nothing back, and accounts for every loss. */
MUST_CHECK struct error *live_rings_finish(struct live_rings *set, size_t bound);
