// The second pass: decodes a capture, and gives its events in the order of their start times.
// The events, and their order, are the same for any number of threads.
#pragma once

#include "timeline/shortcuts.h"
#include "timeline/tally.h"

typedef void progress_fn(void *context, uint64_t bytes_done, uint64_t bytes_in_all);

enum {
    TIMELINE_MAX_THREADS = 1024
};

/** Zero means the default. */
struct timeline_options {
    enum engine_kind engine;
    enum timestamp_use timestamps;
    unsigned thread_count;
    bool skips_trace;    // only recorded samples are wanted
    bool skips_recorded; // only trace is wanted
    bool wants_switches;
    bool wants_losses;
    bool is_unordered;           // for sums: streams come whole, and times mean nothing
    const struct filter *filter; // what it cannot pass may be left out, of the tally too
    enum past_needed past;
    bool skips_recorded_maps; // recorded samples get no `map`
    progress_fn *on_progress; // called from timeline_next(), now and then
    void *progress_context;
};

struct timeline;

/** @capture must outlive the timeline. */
MUST_CHECK struct error *timeline_open(const struct capture *capture,
                                       const struct timeline_options *options,
                                       struct timeline **out);

void timeline_free(struct timeline *timeline);
DEFINE_AUTO(timeline_free, timeline)

/**
 * Sets @event to the next one, or to NULL at the end. It stays valid until one is given whose time
 * is not before its end; but a recorded sample, and any event of an unordered timeline, only until
 * the next call here or to timeline_peek().
 */
MUST_CHECK struct error *timeline_next(struct timeline *timeline, const struct event **event);

/** The time of the next event, or TIME_NEVER. */
MUST_CHECK struct error *timeline_peek(struct timeline *timeline, uint64_t *time);

/** Calls @visit for each event that is left, and stops at its first error. */
MUST_CHECK struct error *timeline_visit(struct timeline *timeline, event_visitor_fn *visit,
                                        void *context);

/** Goes to the end, for the sake of the tally. */
MUST_CHECK struct error *timeline_drain(struct timeline *timeline);

/** Its threads, for errands. NULL if it decodes no trace. */
struct workers *timeline_workers(const struct timeline *timeline);

const struct clock *timeline_clock(const struct timeline *timeline);
const struct tally *timeline_tally(const struct timeline *timeline);
