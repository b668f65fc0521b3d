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

enum {
    BRANCHES_AT_ONCE = 128
};

struct taken_branch {
    uint64_t time;
    const struct range *range;
};

/** A zeroed one is ready for track_begin(). */
struct track {
    const struct itrace *itrace; // with its period in instructions or nanoseconds
    struct sample sample;

    const struct event *event;
    enum track_step step;
    uint32_t range;        // the one that it is in
    uint64_t range_offset; // instructions of the batch before that range
    uint64_t due;          // the instruction of the batch that gets the next sample

    // Taken branches inside the batch are found in bulk, and become samples only on demand.
    const struct taken_branch *branch; // the one that it is at; NULL if `sample` is complete
    const struct taken_branch *last_found;
    struct taken_branch found[BRANCHES_AT_ONCE];

    uint64_t instructions_before; // the batch, in the lane
    uint64_t sampled_until;       // instructions of the lane that samples stand for
    uint64_t next_sample_time;
    struct sample last_instruction;
    struct branch_history history;
};

/** Starts on @event, once the one before has no more samples. */
MUST_CHECK struct error *track_begin(struct track *track, const struct itrace *itrace,
                                     const struct event *event);

/** For track_advance(). */
bool track_advance_slowly(struct track *track);

/** Moves to the event's next sample. False if it has no more. */
static inline bool track_advance(struct track *track)
{
    if (unlikely(track->branch == track->last_found))
        return track_advance_slowly(track);
    track->branch++;
    return true;
}

/** The time of the sample that it is at. */
static inline uint64_t track_time(const struct track *track)
{
    return likely(track->branch) ? track->branch->time : track->sample.time;
}

/** The sample that it is at. */
static inline const struct sample *track_sample(struct track *track)
{
    if (track->branch) {
        const struct range *range = track->branch->range;
        track->sample.flags = range_branch_flags(range);
        track->sample.time = track->branch->time;
        track->sample.ip = range_last_address(range);
        track->sample.target = range[1].start;
        track->sample.isa = range_isa(range);
        track->sample.range_index = (uint32_t)(range - track->event->ranges);
    }
    return &track->sample;
}

void track_free(struct track *track);
