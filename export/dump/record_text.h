// The text of `dump --records`: a perf.data file's attrs, features and records, in file order.
// It needs no first pass, so it serves any file that opens, whatever its trace is like.
#pragma once

#include "auxtrace/perf_file.h"
#include "base/output.h"

/** Walks @file, which must not have been walked yet. */
MUST_CHECK struct error *record_text_write(struct output *output, struct perf_file *file);
