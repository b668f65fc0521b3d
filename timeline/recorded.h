// Reads a capture's SAMPLE, SWITCH and LOST records again, in time order, holding only a window of
// each run.
#pragma once

#include "base/heap.h"
#include "timeline/capture.h"
#include "timeline/event.h"

struct recorded_kinds {
    bool samples;
    bool switches;
    bool losses;
    bool skips_maps; // of the samples' addresses
};

struct run_reader {
    const struct sample_run *run;
    struct record_reader reader;
    bool is_open;
    uint64_t record_number;
    enum event_kind kind;
    struct record_origin origin;
    struct recorded_sample sample;
    struct recorded_switch switched;
    uint64_t lost_events;
};

struct recorded_reader {
    const struct capture *capture;
    struct recorded_kinds wanted;
    struct run_reader *runs;
    heap by_time;
    bool top_is_spent;
    uint64_t malformed; // samples too short for their fields, which are skipped
    struct event event;
};

/** A reader that is zeroed instead has no samples. */
MUST_CHECK struct error *recorded_reader_init(struct recorded_reader *reader,
                                              const struct capture *capture,
                                              struct recorded_kinds wanted);

/** The time of the next sample, or TIME_NEVER. Ends the life of the one before. */
MUST_CHECK struct error *recorded_reader_peek(struct recorded_reader *reader, uint64_t *time);

/** The sample that has just been peeked at. */
struct event *recorded_reader_pop(struct recorded_reader *reader);

void recorded_reader_free(struct recorded_reader *reader);

/** Every recorded sample in time order, for a caller that needs no trace. */
MUST_CHECK struct error *recorded_visit_samples(const struct capture *capture,
                                                event_visitor_fn *visit, void *context);
