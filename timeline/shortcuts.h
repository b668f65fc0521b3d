// Which trace need not be decoded, because a filter would let nothing of it through. In doubt it is
// decoded, so what passes the filter is the same with and without shortcuts.
#pragma once

#include "timeline/clock.h"
#include "timeline/filter.h"

/** What a reader needs of the trace that comes before the part that it wants. */
enum past_needed {
    PAST_OF_ALL,  // as call stacks do, which follow a thread from CPU to CPU
    PAST_OF_LANE, // as sample periods and last branches do
    PAST_OF_NONE,
};

/** Set the first five, and call shortcuts_prepare(). */
struct shortcuts {
    const struct capture *capture;
    const struct clock *clock;
    struct decoder *decoder;
    const struct filter *filter; // NULL: there are none
    enum past_needed past;
    bool knows_rings; // in per-thread mode, a wanted thread has a ring
    bool knows_turns; // switch records tell when each wanted thread ran
};

void shortcuts_prepare(struct shortcuts *shortcuts);

/** Sets @first to the first slice of @stream to decode; slices_count() if there is none. */
MUST_CHECK struct error *shortcuts_first_slice(const struct shortcuts *shortcuts,
                                               const struct stream *stream, size_t *first);

/** The time after which nothing is wanted, or TIME_NEVER. @filter may be NULL. */
uint64_t shortcuts_last_time(const struct filter *filter);
