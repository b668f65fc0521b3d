#include "live/drain.h"

void drain_start_period(struct drain *drain, size_t quota)
{
    for (size_t ring = 0; ring < drain->ring_count; ring++)
        drain->shares[ring].allowance = quota;
}

static struct error *take_turn(struct drain *drain, size_t ring, size_t limit)
{
    struct drain_share *share = &drain->shares[ring];
    size_t end = (size_t)min_u64(limit, share->pages + DRAIN_TURN_PAGES);
    while (!share->is_caught_up && share->pages < end) {
        size_t most = (size_t)min_u64(end - share->pages, DRAIN_BATCH_PAGES);
        size_t pages = 0;
        TRY(drain->read(drain->context, ring, most, &pages));
        share->pages += pages;
        share->is_caught_up = pages < most;
    }
    return NULL;
}

/** With no @bound, each ring's limit is its allowance. */
static struct error *take_turns(struct drain *drain, const size_t *bound)
{
    for (size_t ring = 0; ring < drain->ring_count; ring++) {
        drain->shares[ring].pages = 0;
        drain->shares[ring].is_caught_up = false;
    }
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t ring = 0; ring < drain->ring_count; ring++) {
            const struct drain_share *share = &drain->shares[ring];
            size_t limit = bound ? *bound : share->allowance;
            TRY(take_turn(drain, ring, limit));
            has_more |= !share->is_caught_up && share->pages < limit;
        }
    }
    return NULL;
}

struct error *drain_pass(struct drain *drain)
{
    TRY(take_turns(drain, NULL));
    for (size_t ring = 0; ring < drain->ring_count; ring++)
        drain->shares[ring].allowance -= drain->shares[ring].pages;
    return NULL;
}

struct error *drain_flush(struct drain *drain, size_t bound)
{
    return take_turns(drain, &bound);
}
