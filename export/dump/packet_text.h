// The lines of `dump --packets`: one for each packet, and one that begins with # for each stream
// and loss.
#pragma once

#include "base/output.h"
#include "timeline/capture.h"
#include "timeline/filter.h"

/** Writes the streams of the CPUs that pass @filter, and counts them in @stream_count. */
MUST_CHECK struct error *packet_text_write(struct output *output, const struct capture *capture,
                                           const struct filter *filter, size_t *stream_count);
