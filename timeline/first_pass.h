// Reads every record of a capture's perf.data files but the trace itself.
#pragma once

#include "timeline/capture.h"
#include "timeline/history.h"

/** Fills in @capture, whose files are open, up to its rings; and @history. */
MUST_CHECK struct error *first_pass_run(struct capture *capture,
                                        const struct capture_options *options,
                                        struct history *history);
