// A job: one slice of one stream, decoded into dated events. Jobs need nothing from each other, and
// their results depend on the capture alone.
#pragma once

#include "timeline/scopes.h"

/** A zeroed one is empty. Its buffers are reused from job to job. */
struct job_result {
    const struct stream *stream;
    struct decoder_output flow;
    VEC(struct event) events;

    // What concerns the neighbouring jobs' events.
    uint64_t leading_cycles; // counted at the end of the event before the first
    bool begins_with_pause;
    uint64_t leading_pause_address;
    bool ends_with_pause;

    uint64_t bad_timestamps; // that cannot be right, and were ignored
    struct job_result *next_spare;
};

/** What one worker keeps from job to job. */
struct job_runner {
    const struct capture *capture;
    const struct clock *clock;
    struct decoder *decoder;
    struct scopes scopes;
    byte_vec bytes;
};

MUST_CHECK struct error *job_run(struct job_runner *runner, const struct stream *stream,
                                 size_t slice, struct job_result *result);

void job_runner_free(struct job_runner *runner);
void job_result_free(struct job_result *result);
