// Runs jobs on several threads, a bounded way ahead of the one thread that takes their results.
// That thread works too, whenever it would otherwise wait.
#pragma once

#include "timeline/job.h"

enum job_state {
    JOB_WAITING,
    JOB_RUNNING,
    JOB_DONE
};

struct job {
    const struct stream *stream;
    size_t slice;
    uint64_t expected_time; // when the merge will probably want it
    struct job *next_in_lane;

    enum job_state state; // the rest is the workers'
    struct job_result *result;
    struct error *error;
};

/** Other work for the same threads, which they do when they are far enough ahead with the jobs. */
struct errand {
    /** @worker is below workers_count(), and runs one errand at a time. */
    void (*run)(struct errand *errand, unsigned worker);

    enum job_state state; // the rest is the workers'
    struct errand *next;
};

struct workers_options {
    const struct capture *capture;
    const struct clock *clock;
    enum engine_kind engine;
    unsigned thread_count; // the caller's included
    struct job *jobs;      // in the order in which to start them; must outlive the workers
    size_t job_count;
};

struct workers;

MUST_CHECK struct error *workers_start(const struct workers_options *options, struct workers **out);

/** Waits for @job, or runs it. Give the result back with workers_release(). */
MUST_CHECK struct error *workers_take(struct workers *workers, struct job *job,
                                      struct job_result **result);

void workers_release(struct workers *workers, struct job_result *result);

unsigned workers_count(const struct workers *workers);

/** Each errand must be finished, in the order in which they were sent, before workers_free(). */
void workers_send(struct workers *workers, struct errand *errand);

/** Waits for @errand, or runs it. */
void workers_finish(struct workers *workers, struct errand *errand);

/** Waits for the jobs that are running, and starts no more. */
void workers_free(struct workers *workers);
