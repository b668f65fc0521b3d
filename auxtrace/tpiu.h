// What a probe captures at a trace port (TPIU): frames with sync words among them.
#pragma once

#include "auxtrace/source.h"

/**
 * Appends to @frames the whole frames of @port, from its first frame sync on, as an on-chip sink
 * would have stored them. Where a sync cuts a frame short, a barrier frame marks the loss.
 * With @is_dstream, the last 8 of every 512 bytes are the probe's own.
 */
MUST_CHECK struct error *tpiu_extract_frames(const struct source *port, bool is_dstream,
                                             struct source *frames);

/** The same in memory. The caller frees @frames, even after an error. */
MUST_CHECK struct error *tpiu_extract_sample(const byte_vec *port, bool is_dstream,
                                             byte_vec *frames);
