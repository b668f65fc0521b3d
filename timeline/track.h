// Makes the samples of one lane, one at a time. It has the lane's period and branch history.
#pragma once

#include "timeline/itrace.h"
#include "timeline/sample.h"

enum track_step {
    STEP_START,
    STEP_BODY,
    STEP_REMAINDER,
    STEP_END,
    STEP_DONE
};

/** A zeroed one is ready for track_begin(). */
struct track {
    const struct itrace *itrace; // with its period in instructions or nanoseconds
    struct sample sample;        // the last that track_advance() found

    const struct event *event;
    enum track_step step;
    uint32_t range;        // the one that it is in
    uint64_t range_offset; // instructions of the batch before that range
    uint64_t due;          // the instruction of the batch that gets the next sample

    uint64_t instructions_before; // the batch, in the lane
    uint64_t sampled_until;       // instructions of the lane that samples stand for
    uint64_t next_sample_time;
    struct sample last_instruction;
    struct branch_history history;
};

/** Starts on @event, once the one before has no more samples. */
MUST_CHECK struct error *track_begin(struct track *track, const struct itrace *itrace,
                                     const struct event *event);

/** Finds the event's next sample. False if it has no more. */
bool track_advance(struct track *track);

void track_free(struct track *track);
