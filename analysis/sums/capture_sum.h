// Turns the counts of one capture into a sum, by leaving out what holds only for one run: PIDs,
// TIDs, CPUs, and the addresses of the kernel and of code that no file holds.
#pragma once

#include "analysis/counts.h"
#include "analysis/sums/sum.h"

/** What counts_gather() must keep for sum_add_capture(). */
struct counts_options capture_sum_needs(const struct filter *filter);

MUST_CHECK struct error *sum_add_capture(struct sum *sum, const struct capture *capture,
                                         const struct tally *tally, const struct counts *counts,
                                         bool is_filtered);
