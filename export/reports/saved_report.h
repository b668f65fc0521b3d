// A JSON report as a baseline: the keys that make it one, and reading it back.
// Users keep these files for years, so every version-1 report with these keys must stay readable.
#pragma once

#include "analysis/measurement.h"
#include "export/json.h"

/** Adds the keys of @losses, but for the gaps, which info_add_gaps() gives by reason. */
void saved_report_add_losses(struct json_object *document, const struct losses *losses);

/** Adds both, as every document of counts has them. */
void saved_report_add_what_is_lacking(struct json_object *document, const struct capture *capture,
                                      const struct tally *tally);

/** Adds which filters were used, since counts compare only under the same ones. */
void saved_report_add_filters(struct json_object *document, const struct filter *filter);

struct saved_report_needs {
    const struct filter *filter; // it must have been made with these
    bool wants_symbols;          // otherwise its rows are not read
};

MUST_CHECK struct error *saved_report_read(const struct source *source,
                                           const struct saved_report_needs *needs,
                                           struct measurement *measurement);
