// What a comparison needs to know of one capture: its counts by symbol, and what it lacks.
// It owns its names, so it outlives the capture, and it can also be read from a saved report.
#pragma once

#include "analysis/report.h"

/** Every way in which a capture can show less than what ran. */
struct losses {
    uint64_t gaps;
    uint64_t lost_records;
    uint64_t malformed_records;
    bool is_cut_off;
    bool is_snapshot; // `perf record -S` overwrites all but the latest trace
    // Only a counts file has these.
    bool is_filtered;
    uint64_t missing_binaries;
};

enum {
    LOSSES_TEXT_SIZE = 256
};

struct losses losses_of(const struct capture *capture, const struct tally *tally);

/** Writes a phrase that follows "the capture", such as "has 2 gaps". False if nothing is lost. */
bool losses_describe(const struct losses *losses, char text[LOSSES_TEXT_SIZE]);

/** The names are escaped, as in a saved report. */
struct symbol_count {
    const char *binary; // without its folder, which differs from one build to the next
    const char *symbol;
    uint64_t instructions;
    uint64_t user_instructions;
};

/** A zeroed one is empty. */
struct measurement {
    uint64_t instructions;
    uint64_t user_instructions;
    struct losses losses;
    VEC(struct symbol_count) symbols; // a symbol may have several, which add up
    struct names names;
};

/** The order of the report that measurement_make() takes. */
extern const struct sort_order measurement_order;

MUST_CHECK struct error *measurement_make(struct measurement *measurement,
                                          const struct report *report, struct losses losses);

/** Copies the names of @count, whose binary may be a path. Leaves the totals alone. */
MUST_CHECK struct error *measurement_add(struct measurement *measurement,
                                         struct symbol_count count);

void measurement_free(struct measurement *measurement);
