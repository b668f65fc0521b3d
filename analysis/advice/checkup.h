// What `info` says about a capture: what was recorded, what decoded, and what would mend the rest.
#pragma once

#include "timeline/timeline.h"

struct unit_checkup {
    const struct trace_unit *unit;
    enum engine_kind engine;
    uint64_t bytes;
    uint64_t instructions;
    uint64_t gaps;
};

/** A zeroed one is ready for checkup_make(). It borrows from the capture and the timeline. */
struct checkup {
    const struct capture *capture;
    const struct tally *tally;
    const struct clock *clock;
    VEC(struct unit_checkup) units;
    const char *framing; // "frames", "raw", or both
    note_list advice;
};

/** @timeline has been drained. */
MUST_CHECK struct error *checkup_make(struct checkup *checkup, const struct capture *capture,
                                      const struct timeline *timeline, enum engine_kind engine);

void checkup_free(struct checkup *checkup);

enum {
    MAX_TRACE_OPTIONS = 6
};

/** Fills @names with perf's words for the options that are on, and returns how many there are. */
size_t trace_option_names(const struct trace_settings *settings,
                          const char *names[MAX_TRACE_OPTIONS]);

/** Writes "ETMv4.2" or the like, and returns @text. */
const char *trace_unit_model(const struct trace_settings *settings, char text[16]);
