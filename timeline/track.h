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
    uint32_t range;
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

    // Taken branches that are found, inside the batch, and yet to be given.
    struct taken_branch found[BRANCHES_AT_ONCE];
    uint32_t found_count;
    uint32_t found_given;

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

/** The flags of a taken branch, but for those of a return from an exception. */
static inline uint32_t range_branch_flags(const struct range *range)
{
    static const uint8_t by_exit[] = {
        [EXIT_CALL] = BRANCH_CALL,
        [EXIT_INDIRECT_CALL] = BRANCH_CALL,
        [EXIT_RETURN] = BRANCH_RETURN,
        [EXIT_EXCEPTION_RETURN] = BRANCH_RETURN,
    };
    return BRANCH_ANY | by_exit[range->exit] |
           (range->flags & RANGE_CONDITIONAL ? BRANCH_CONDITIONAL : 0);
}

/** Makes the next of the found branches the sample, which is a branch of the batch already. */
static inline void track_take_found(struct track *track)
{
    const struct taken_branch *branch = &track->found[track->found_given++];
    const struct range *range = &track->event->ranges[branch->range];
    track->sample.flags = range_branch_flags(range);
    track->sample.time = branch->time;
    track->sample.ip = range_last_address(range);
    track->sample.target = range[1].start;
    track->sample.isa = range_isa(range);
    track->sample.range_index = branch->range;
}

/** Finds the event's next sample. False if it has no more. */
static inline bool track_advance(struct track *track)
{
    if (unlikely(track->found_given == track->found_count))
        return track_advance_slowly(track);
    track_take_found(track);
    return true;
}

void track_free(struct track *track);
