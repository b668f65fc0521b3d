// A timeline as a Perfetto trace: a track for each thread, with its calls as nested slices and its
// tracepoints and gaps as instants. It is streamed, so memory does not grow with the trace.
//
// Only exact time gives durations. Without it each track counts its own thread's instructions, one
// to a nanosecond, and says so in its name.
#pragma once

#include "base/output.h"
#include "timeline/filter.h"
#include "timeline/timeline.h"

struct perfetto_options {
    const struct capture *capture;
    /** Symbols and files choose functions. The rest chooses the stretches of a track to show. */
    const struct filter *filter;
    size_t max_frames; // one slice, "[deeper]", stands for all that is nested deeper
};

/** Takes the rest of @timeline, which is ordered. Sets @slices to how many it wrote. */
MUST_CHECK struct error *perfetto_export(struct timeline *timeline,
                                         const struct perfetto_options *options,
                                         struct output *output, uint64_t *slices);
