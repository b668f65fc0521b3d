// A sum as a file. docs/fleets.md describes the format.
#pragma once

#include "analysis/sums/sum.h"
#include "base/output.h"

enum {
    COUNTS_FILE_VERSION = 1
};

/** Whether @path is a plain file that begins as one. */
bool counts_file_recognises(const char *path);

/** Settles @sum and writes it. */
MUST_CHECK struct error *counts_file_write(struct sum *sum, struct output *output);

/**
 * Fills the empty @sum, which the caller frees even after an error. It is then settled, each image
 * column holds a label, and no table counts more than the totals say; so none of a report's own
 * sums can overflow. A pipe goes through @temp_dir.
 */
MUST_CHECK struct error *counts_file_read(const char *path, const char *temp_dir, struct sum *sum);
