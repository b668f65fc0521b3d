// A consumer that writes what it gets into a perf.data file: samples, with the COMM, FORK, EXIT and
// CGROUP records that name their tasks, and a LOST record wherever events were lost.
#pragma once

#include "live/controller.h"

#include <stdio.h>

struct recorder_options {
    const char *const *events; // markers are always recorded too
    size_t event_count;
    unsigned drain_period_ms;
    bool keeps_user_data; // what write() and its like were given, on kernels that trace it
};

struct recorder;

/** Subscribes to @controller, which must outlive it. Call recorder_start() before any drain. */
MUST_CHECK struct error *recorder_new(struct controller *controller,
                                      const struct recorder_options *options,
                                      struct recorder **out);

/** Borrows @output, which must be able to seek, and @name for messages. */
MUST_CHECK struct error *recorder_start(struct recorder *recorder, FILE *output, const char *name);

/** Makes the file whole as it is now, and goes on. Call it after a flush of the controller. */
MUST_CHECK struct error *recorder_checkpoint(struct recorder *recorder);

/** Completes the file. Call it once the controller has stopped. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder);

uint64_t recorder_sample_count(const struct recorder *recorder);

/** The controller must not drain again. Does not close the output. */
void recorder_free(struct recorder *recorder);
DEFINE_AUTO(recorder_free, recorder)
