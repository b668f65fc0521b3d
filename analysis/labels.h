// Names the code that a site ran, by function and source line as far as a report's order asks, and
// adds up what has the same name.
#pragma once

#include "analysis/report.h"
#include "machine/source_lines.h"

struct label {
    struct cell function; // zero if the order lacks the key
    struct cell place;
    struct totals totals;
    struct image *image; // one place that has the label
    uint64_t offset;
    bool is_used;
};

/** Set the first two, and zero the rest. */
struct labels {
    struct report *report; // gives the order, and keeps the names and notes
    const struct filter *filter;
    VEC(struct label *) used; // those that were added to since labels_clear()

    struct source_lines lines;
    struct table by_naming; // by the pointers of a function's name and a source place
    struct table by_text;
    struct table advised; // images
    struct arena storage;
};

MUST_CHECK struct error *labels_add_run(struct labels *labels, const struct site *site,
                                        const struct run_count *run);
MUST_CHECK struct error *labels_add_function(struct labels *labels, const struct site *site,
                                             const struct function_count *count);

/** All that @site ran, for an order that does not look into it. */
MUST_CHECK struct error *labels_add_site(struct labels *labels, const struct site *site);

void labels_clear(struct labels *labels);
void labels_free(struct labels *labels);
