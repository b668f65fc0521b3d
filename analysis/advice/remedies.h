// What to do about a loss, in the terms of whatever made the capture: perf's flags, simpleperf's,
// or a trace unit's registers. No remedy asks for what the recording already has.
#pragma once

#include "base/gap.h"
#include "timeline/clock.h"

enum {
    REMEDY_SIZE = 320
};

/** A sentence, perhaps in @text. NULL for the reasons that a file explains. */
const char *remedy_for_gaps(const struct capture *capture, enum gap_reason reason,
                            char text[REMEDY_SIZE]);

/** These are sentences too. The first is for a clock that is not exact. */
const char *remedy_for_time(const struct capture *capture, const struct clock *clock);
const char *remedy_for_unknown_threads(const struct capture *capture);

/** These follow a semicolon. */
const char *remedy_for_no_times(const struct capture *capture);
const char *remedy_for_no_cycles(const struct capture *capture);
