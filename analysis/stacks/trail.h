// The last branches of a thread or CPU, with loops folded as they happen: so a spin of any length
// is a few entries, and does not push out the branches that led into it.
#pragma once

#include "timeline/sample.h"

enum {
    TRAIL_LONGEST_BODY = 64
}; // entries; a longer loop is not folded

/** A branch; a gap; or, after its body, the mark of a loop. */
struct trail_entry {
    struct branch branch;
    uint32_t flags;      // of a branch
    enum gap_reason gap; // or GAP_NONE
    int32_t tid;
    uint32_t body_length; // of a loop: the entries before it that it repeats. Loops nest
    uint64_t repeats;     // how often the body ran in all
};

/** A zeroed one is empty. */
struct trail {
    VEC(struct trail_entry) entries; // oldest first
};

/** Adds a branch or a gap, and forgets what lies well before the last @wanted branches. */
MUST_CHECK struct error *trail_add(struct trail *trail, const struct sample *sample, size_t wanted);

/** The index of the first entry of the last @wanted branches. A loop is never cut. */
size_t trail_start_of_last(const struct trail *trail, size_t wanted);

void trail_free(struct trail *trail);
