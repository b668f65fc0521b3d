// Samples: the view of a timeline that perf's users know, one instruction or branch at a time.
#pragma once

#include "timeline/event.h"

enum sample_kind {
    SAMPLE_OF_INSTRUCTION,
    SAMPLE_OF_BRANCH,
    SAMPLE_OF_GAP,
    SAMPLE_OF_RECORD,
    SAMPLE_OF_SWITCH,
    SAMPLE_OF_LOSS,
    SAMPLE_OF_EVENT_END, // no sample, but word that an event has given all of its own
};

/** perf's PERF_IP_FLAG values. */
enum branch_flag {
    BRANCH_ANY = 0x1,
    BRANCH_CALL = 0x2,
    BRANCH_RETURN = 0x4,
    BRANCH_CONDITIONAL = 0x8,
    BRANCH_SYSCALL = 0x10,
    BRANCH_ASYNC = 0x20,
    BRANCH_INTERRUPT = 0x40,
    BRANCH_TRACE_BEGIN = 0x100,
    BRANCH_TRACE_END = 0x200,
};

struct branch {
    uint64_t from;
    uint64_t to;
    const struct map *from_map;
    const struct map *to_map;
};

/** The last taken branches, in a ring. */
struct branch_history {
    struct branch *entries;
    uint32_t capacity;
    uint32_t count;
    uint32_t newest;
};

/** @age 0 is the newest. */
static inline const struct branch *branch_history_at(const struct branch_history *history,
                                                     uint32_t age)
{
    return &history->entries[(history->newest + history->capacity - age) % history->capacity];
}

struct sample {
    enum sample_kind kind;
    uint32_t flags;
    const struct event *event; // has its thread, CPU and privilege; and a gap's or record's details
    uint64_t time;
    uint64_t period;
    uint64_t ip; // 0 where trace begins
    const struct map *map;
    uint64_t target; // of a branch; 0 where trace ends
    const struct map *target_map;
    enum isa isa;
    uint32_t range_index;                 // of the range that holds `ip`, in a batch
    const struct branch_history *history; // NULL unless it was asked for
};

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

/** A taken branch from one range of a batch to the next: the commonest sample, in short. */
struct inner_branch {
    const struct event *event;
    const struct range *range;
    uint64_t time;
};
