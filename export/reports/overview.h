// The default report: each thread, its share and its top functions, and then what was lost.
#pragma once

#include "analysis/guests/vcpus.h"
#include "analysis/report.h"
#include "export/style.h"

struct overview {
    const struct capture *capture;
    const struct counts *counts;
    const struct report *functions; // from overview_rank()
    const struct filter *filter;
    const struct tally *tally;
    double least_percent; // of all instructions, for a thread or function to be shown
    const struct vcpus *vcpus;
};

/** Finds each thread's top functions, in @counts that were gathered for a report by symbol. */
MUST_CHECK struct error *overview_rank(struct report *functions, const struct capture *capture,
                                       const struct counts *counts, const struct filter *filter);

MUST_CHECK struct error *overview_write(const struct overview *overview, const struct style *style,
                                        struct output *output);
