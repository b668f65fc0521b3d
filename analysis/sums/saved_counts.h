// An open counts file, which gives what decoding its captures would: a tally, and counts.
#pragma once

#include "analysis/counts.h"
#include "analysis/sums/sum.h"

struct saved_counts {
    struct sum sum;
    struct tally tally;
    struct capture *capture; // borrowed
    struct image **images;   // by the number of their label; NULL for other names
};

/**
 * Reads the file of @options. @capture stands for all its captures: it has their images and their
 * losses, but no trace and no thread. It must outlive @out, and the caller frees both, even after
 * an error.
 */
MUST_CHECK struct error *saved_counts_open(const struct capture_options *options,
                                           struct capture **capture, struct saved_counts **out);

void saved_counts_free(struct saved_counts *saved);

/** For a row of the tables whose keys begin with a site. */
struct task saved_counts_task_of(const struct saved_counts *saved, const struct sum_row *row);

/** Whether the site of such a row passes @filter. */
bool saved_counts_passes(const struct saved_counts *saved, const struct sum_row *row,
                         const struct filter *filter);

/** Adds to the empty @sum what passes @filter. Needs no binary. */
MUST_CHECK struct error *saved_counts_select(const struct saved_counts *saved,
                                             const struct filter *filter, struct sum *sum);

/** As counts_gather(). Every site's PID, TID and CPU is -1. The counts borrow from @saved. */
MUST_CHECK struct error *saved_counts_gather(struct saved_counts *saved,
                                             const struct counts_options *options,
                                             struct counts *counts);

/** Looks for the binary of @image, which may also lie at another image's path. */
bool saved_counts_has_binary(const struct saved_counts *saved, struct image *image);
