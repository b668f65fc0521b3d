// Coverage as an lcov tracefile, which genhtml and most CI services read.
#pragma once

#include "analysis/code/coverage.h"
#include "base/output.h"

struct lcov_summary {
    uint64_t found[COVERAGE_KIND_COUNT]; // each way of a branch counts
    uint64_t hit[COVERAGE_KIND_COUNT];
    uint64_t missing_files;
    const char *first_missing_file;
};

/** A source file that lies below @symfs, which may be NULL, is named by its path there. */
struct lcov_summary lcov_write(const struct coverage *coverage, const char *symfs,
                               struct output *output);
