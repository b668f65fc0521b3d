// What a timeline has given so far, and above all what was lost.
#pragma once

#include "timeline/event.h"

struct loss_count {
    uint64_t gaps;
    uint64_t merged;   // further losses, within gaps that began for another reason
    uint64_t bytes;    // of trace that could not be decoded
    uint64_t branches; // that the trace holds, but that could not be followed
};

static inline bool loss_count_is_empty(const struct loss_count *count)
{
    return !(count->gaps || count->merged || count->bytes || count->branches);
}

/** What one image cost, for one reason. */
struct code_loss {
    struct image *image; // NULL: addresses that no map covers
    enum gap_reason reason;
    enum privilege privilege;
    struct loss_count count; // its `gaps` are the times that the trace went there
    uint64_t first_address;
    const struct map *first_map;
    struct task first_task;
};

/** What ran in an image that no build ID vouches for. */
struct unverified_count {
    const struct image *image;
    uint64_t instructions;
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
    bool is_partial;            // trace that a filter had no use for was not decoded
    uint64_t gaps;
    struct loss_count by_reason[GAP_REASON_COUNT];
    VEC(struct code_loss) code_losses;
    VEC(struct cpu_tally) cpus;
    VEC(struct unverified_count) unverified;

    struct table indexes; // into the three lists, + 1
    size_t recent_cpu;
    size_t recent_unverified;
};

MUST_CHECK struct error *tally_add(struct tally *tally, const struct event *event);
void tally_free(struct tally *tally);

/** Those that were decoded from code which the trace contradicts, if @loss says so. Else 0. */
uint64_t tally_doubtful_instructions(const struct tally *tally, const struct code_loss *loss);

/**
 * The same if the trace contradicts that code so often that it is likely other code altogether.
 * Between two contradictions a decoder follows any code, and so counts what never ran.
 */
uint64_t tally_false_instructions(const struct tally *tally, const struct code_loss *loss);

/** The sum of those for all losses. */
uint64_t tally_all_false_instructions(const struct tally *tally);
