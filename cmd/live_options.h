// The options of the commands that trace a running machine: what to trace, and how to drain it.
#pragma once

#include "cmd/options.h"
#include "live/controller.h"

enum {
    MAX_LIVE_PIDS = 256
};

/** Zeros are the defaults, and it holds nothing to free. */
struct live_options {
    struct controller_options controller;
    unsigned drain_period_ms;
    int32_t pids[MAX_LIVE_PIDS];
    size_t pid_count;
};

/** For a run that reads a capture: an error if an option for the buffers was given. */
MUST_CHECK struct error *live_options_refuse_buffering(const struct live_options *options);

/** -p, -a, -G, --drain-period, --buffer-size and --page-quota. */
extern const struct option_group live_option_group;
