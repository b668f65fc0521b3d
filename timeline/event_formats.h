// What it takes to print a capture's recorded samples: the names of its events, the formats of its
// tracepoints, and the kernel functions that their payloads point to.
#pragma once

#include "timeline/capture.h"

/** Adds the events and formats of one of the capture's files, which has been walked and named. */
MUST_CHECK struct error *event_formats_add_file(struct capture *capture, struct perf_file *file);

/** Parses the formats, and gives a name to each event that has none. */
MUST_CHECK struct error *event_formats_finish(struct capture *capture);
