// Judges a capture by rules, for `check`. What the capture cannot prove fails: lost trace never
// passes for code that did not run, or for an improvement.
#pragma once

#include "analysis/gate/verdicts.h"
#include "analysis/measurement.h"

enum {
    MILLIONTHS_IN_ALL = 1000000,
    MILLIONTHS_PER_PERCENT = MILLIONTHS_IN_ALL / 100
};

struct symbol_rule {
    const char *symbol;
    bool must_run; // otherwise it must not
};

/** A zeroed one allows no gap and no increase. */
struct gate_rules {
    uint64_t max_gaps;
    VEC(struct symbol_rule) symbols;
    uint64_t max_increase; // in millionths of the baseline's count
    bool is_per_symbol;
    uint64_t min_instructions; // a symbol with fewer is not judged by its increase
};

struct gate_evidence {
    const struct capture *capture;
    const struct tally *tally;
    const struct filter *filter;
    const struct counts *counts; // gathered by run
    const struct measurement *current;
    const struct measurement *baseline; // or NULL
};

/** Adds the verdicts on the capture itself, and then those of the two functions below. */
MUST_CHECK struct error *gate_judge(const struct gate_rules *rules,
                                    const struct gate_evidence *evidence,
                                    struct verdicts *verdicts);

/** Which symbols ran. */
MUST_CHECK struct error *gate_judge_symbols(const struct gate_rules *rules,
                                            const struct gate_evidence *evidence,
                                            struct verdicts *verdicts);

/** How user-space instructions compare with the baseline's. */
MUST_CHECK struct error *gate_judge_increase(const struct gate_rules *rules,
                                             const struct gate_evidence *evidence,
                                             struct verdicts *verdicts);
