// Line, function and branch coverage, from counts and DWARF.
//
// A line ran as often as its busiest instruction, added up over the line's copies: each inlined
// call and each instance of a template is one. An inlined call also counts for the line that
// makes it, and as a call of its function.
#pragma once

#include "analysis/code/binaries.h"
#include "machine/source_lines.h"

enum coverage_kind {
    COVERAGE_FUNCTION,
    COVERAGE_BRANCH, // one conditional branch instruction
    COVERAGE_LINE,
    COVERAGE_KIND_COUNT
};

struct coverage_item {
    enum coverage_kind kind;
    const char *file; // equal names are equal pointers
    uint32_t line;
    uint64_t executions;
    const char *name; // of a function: mangled, and without a suffix such as ".isra.0"
    uint64_t taken;   // of a branch
    size_t order;     // of a branch, among all
};

/** A zeroed one is empty. Free it before the capture. */
struct coverage {
    VEC(struct coverage_item) items; // once finished: by file, then kind, then line
    struct source_lines lines;
    struct names names;
};

/** Adds those functions of @binary that have DWARF and pass the symbols of @filter. */
MUST_CHECK struct error *coverage_add(struct coverage *coverage, const struct counts *counts,
                                      const struct binary *binary, const struct filter *filter);

/** Sorts, and adds up the copies of each line and function. */
void coverage_finish(struct coverage *coverage);

void coverage_free(struct coverage *coverage);
