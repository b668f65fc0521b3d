// Two measurements side by side, by binary and symbol, the greatest change first.
#pragma once

#include "analysis/measurement.h"

/** Instructions in the baseline, and now. */
struct change {
    uint64_t before;
    uint64_t after;
};

struct symbol_change {
    const char *binary;
    const char *symbol;
    struct change change;
};

/** A zeroed one is empty. Its names are borrowed from the measurements. */
struct comparison {
    struct change total;
    VEC(struct symbol_change) symbols; // those that ran in either
};

enum comparison_scope {
    COMPARE_ALL,
    COMPARE_USER_SPACE
};

MUST_CHECK struct error *comparison_make(struct comparison *comparison,
                                         const struct measurement *before,
                                         const struct measurement *after,
                                         enum comparison_scope scope);

void comparison_free(struct comparison *comparison);

/** Without its sign. */
static inline uint64_t change_size(struct change change)
{
    return max_u64(change.before, change.after) - min_u64(change.before, change.after);
}

/** With its sign. Needs something before. */
static inline double change_percent(struct change change)
{
    double percent = 100.0 * (double)change_size(change) / (double)change.before;
    return change.after < change.before ? -percent : percent;
}

static inline const char *change_sign(struct change change)
{
    return change.after > change.before ? "+" : change.after < change.before ? "-" : "";
}
