// A report: counts with names, grouped by sort keys, the largest first.
// Code without a symbol goes by the address in its file at which its run starts.
#pragma once

#include "analysis/counts.h"
#include "analysis/sort_order.h"

/** A key's value: a number, which is -1 if not known, or a name. */
struct cell {
    int64_t number;
    const char *name;
    const char *path; // of a source line, whose name has only the last part; else NULL
};

struct report_row {
    struct cell cells[SORT_KEY_COUNT]; // by key; zero for keys that are not in the order
    struct totals totals;
    struct image *image; // with KEY_SYM, one place in the row's code; NULL if no map covers it
    uint64_t offset;
    size_t left_out; // by report_build_top(); one row of each group has the number
};

/** A zeroed one is empty. Most of its names are borrowed from the capture. */
struct report {
    struct sort_order order;
    VEC(struct report_row) rows;
    struct totals totals;
    struct names names; // addresses and source lines
    note_list notes;    // on binaries that lack the symbols or lines that the order asks for
};

/** What counts_gather() must keep for a report by @order. */
struct counts_options report_needs(const struct sort_order *order, const struct filter *filter);

MUST_CHECK struct error *report_build(struct report *report, const struct counts *counts,
                                      const struct sort_order *order, const struct filter *filter);

/** The same, but of the rows that differ only in symbol or line, it keeps the @most largest. */
MUST_CHECK struct error *report_build_top(struct report *report, const struct counts *counts,
                                          const struct sort_order *order,
                                          const struct filter *filter, size_t most);

/** Drops the rows with less than @percent of the instructions. The totals stay. */
void report_limit(struct report *report, double percent);

void report_free(struct report *report);
