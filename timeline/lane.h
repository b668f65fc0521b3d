// A lane: the events of one CPU (or, in per-thread mode, one thread), job after job. It looks one
// event ahead, to say where each leads, and mends the seams between jobs.
#pragma once

#include "base/heap.h"
#include "timeline/workers.h"

/** What all lanes share. */
struct lane_supply {
    struct workers *workers;
    heap spent; // results whose events are all given, by the time until which they are needed
    uint64_t bytes_done;
    uint64_t bad_timestamps;
};

/** A zeroed one, with its `next_job`, is at its start. */
struct lane {
    struct job *next_job;
    struct job_result *result;
    struct event *head; // the next to be given; NULL between streams
    uint64_t time;      // at the end of the last one given
    uint64_t tick;
    bool is_in_gap; // no range has come since a gap
    int32_t gap_tid;
    enum gap_reason gap_reason; // of the latest loss
    unsigned gap_reasons;       // a bit for each that the gap has had
};

/** Between streams: decodes the next up to its first event. It may turn out to have none. */
MUST_CHECK struct error *lane_open_stream(struct lane *lane, struct lane_supply *supply);

/** Gives the head, now complete, and moves on. No time in it is before @now. */
MUST_CHECK struct error *lane_pop(struct lane *lane, struct lane_supply *supply, uint64_t now,
                                  struct event **event);
