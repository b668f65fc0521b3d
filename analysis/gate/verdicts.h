// The results of `check`: one verdict for each thing that was checked.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

/** Its texts may hold names from a capture, unescaped. */
struct verdict {
    const char *check;   // a fixed word, such as "gaps"
    const char *symbol;  // or NULL
    const char *binary;  // or NULL
    const char *message; // what was found, and by how much it missed
    bool has_passed;

    bool has_value;
    bool has_limit;
    bool has_baseline;
    uint64_t value;
    uint64_t limit; // the greatest value that passes
    uint64_t baseline;
};

/** A zeroed one is empty. */
struct verdicts {
    VEC(struct verdict) list;
    size_t failures;
    struct arena storage;
};

/** Adds @verdict with a message, and copies of its names. */
MUST_CHECK PRINTF_LIKE(3, 4) struct error *verdicts_add(struct verdicts *verdicts,
                                                        struct verdict verdict, const char *format,
                                                        ...);

void verdicts_free(struct verdicts *verdicts);
