// Which samples to make from trace: perf's --itrace option.
#pragma once

#include "timeline/clock.h"

enum period_unit {
    PERIOD_INSTRUCTIONS,
    PERIOD_NANOSECONDS,
    PERIOD_TICKS
};

/** A zeroed one asks for nothing. */
struct itrace {
    bool wants_instructions;
    uint64_t period;
    enum period_unit unit;
    bool wants_branches;
    uint32_t branch_filter; // 0, or the flags of which a branch must have one
    bool wants_gaps;
    uint32_t history_size; // branches to give with each instruction sample
    uint32_t stack_depth;  // frames to give with each sample; the sampler's caller rebuilds them
    bool wants_event_ends;
    enum timestamp_use timestamps;
};

/** Letters that ask for no samples, such as "T" alone, leave the default, which is branches. */
MUST_CHECK struct error *itrace_parse(const char *text, struct itrace *itrace);
