// What the kinds of report share.
#pragma once

#include "analysis/report.h"
#include "cmd/command.h"

enum report_format {
    REPORT_TEXT,
    REPORT_CSV,
    REPORT_JSON
};

struct report_settings {
    struct sort_order order; // empty for the overview
    enum report_format format;
    double least_percent;
    bool wants_children;
    const char *called_function;
    const char *baseline_path;
};

/** The reports that need call stacks. The capture is open; they do the rest. */
MUST_CHECK struct error *report_children(struct session *session,
                                         const struct report_settings *settings);
MUST_CHECK struct error *report_calls(struct session *session,
                                      const struct report_settings *settings);

/** The change in each symbol's instructions. It opens the capture itself, after the baseline. */
MUST_CHECK struct error *report_against_baseline(struct session *session,
                                                 const struct report_settings *settings);
