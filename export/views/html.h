// The HTML report: one file that needs no network, and whose size is bounded whatever the
// capture's. The page itself is in page/; this fills in its data, as page/data.js describes.
#pragma once

#include "analysis/advice/checkup.h"
#include "analysis/report.h"
#include "analysis/stacks/call_tree.h"
#include "base/output.h"
#include "export/views/cpu_spans.h"

/** A zeroed one, with its first four members, is ready. */
struct html_report {
    const struct capture *capture;
    const struct filter *filter;
    enum engine_kind engine;
    size_t max_frames; // of one stack

    struct call_trees trees;
    struct counts counts;
    struct report hot; // by file and symbol; its notes are for the user too
    struct cpu_spans spans;
    struct checkup checkup;
};

/** Takes the rest of @timeline, which is ordered and must outlive @report. */
MUST_CHECK struct error *html_report_gather(struct html_report *report, struct timeline *timeline);

MUST_CHECK struct error *html_report_write(const struct html_report *report, struct output *output);

void html_report_free(struct html_report *report);
