// The default report: each thread, its share and its top functions, and then what was lost.
#pragma once

#include "analysis/report.h"
#include "analysis/vcpus.h"
#include "export/style.h"

struct overview {
    const struct capture *capture;
    const struct counts *counts; // gathered by run
    const struct filter *filter;
    const struct tally *tally;
    double least_percent; // of all instructions, for a thread or function to be shown
    const struct vcpus *vcpus;
};

MUST_CHECK struct error *overview_write(const struct overview *overview, const struct style *style,
                                        struct output *output);
