// What a timeline has given so far, and above all what was lost.
#pragma once

#include "timeline/event.h"

struct loss_count {
    uint64_t gaps;
    uint64_t bytes;    // of trace that could not be decoded
    uint64_t branches; // that the trace holds, but that could not be followed
};

/** What one image cost, for one reason. */
struct code_loss {
    struct image *image; // NULL: addresses that no map covers
    enum gap_reason reason;
    enum privilege privilege;
    struct loss_count count; // its `gaps` are the times that the trace went there
    uint64_t first_address;
    struct task first_task;
};

struct cpu_tally {
    int32_t cpu;
    uint64_t instructions;
    uint64_t gaps;
};

/** A zeroed one is empty. */
struct tally {
    uint64_t instructions;
    uint64_t branches;
    uint64_t cycles;
    uint64_t exceptions;
    uint64_t recorded_samples;
    uint64_t unknown_thread_instructions;
    uint64_t bad_timestamps;
    uint64_t malformed_samples; // too short for their fields
    uint64_t gaps;
    struct loss_count by_reason[GAP_REASON_COUNT];
    VEC(struct code_loss) code_losses;
    VEC(struct cpu_tally) cpus;

    struct table indexes; // into the two lists, + 1
    size_t recent_cpu;
};

MUST_CHECK struct error *tally_add(struct tally *tally, const struct event *event);
void tally_free(struct tally *tally);
