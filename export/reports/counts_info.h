// What `info` says about a counts file: its captures, its images and what was lost.
#pragma once

#include "analysis/sums/saved_counts.h"
#include "export/style.h"

/** @counts were gathered from @saved by run, with threads merged. */
void counts_info_write_text(const struct saved_counts *saved, const struct counts *counts,
                            const struct style *style, struct output *output);
void counts_info_write_json(const struct saved_counts *saved, const struct counts *counts,
                            struct output *output);
