// Fills a capture from a snapshot directory or a bare buffer. These have no records, so they need
// no first pass: the machine is flat, each buffer is one piece, and `capture->file` stays NULL.
#pragma once

#include "timeline/capture.h"

/** Whether @options name such an input, or have options that only such an input takes. */
bool snapshot_capture_is_wanted(const struct capture_options *options);

/** Leaves only the places of the streams to be found. */
MUST_CHECK struct error *snapshot_capture_read(struct capture *capture,
                                               const struct capture_options *options,
                                               size_t slice_bytes);
