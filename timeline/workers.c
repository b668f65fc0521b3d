#include "timeline/workers.h"

#include <pthread.h>

enum {
    JOBS_AHEAD_FOR_EACH_THREAD = 4
};

struct worker {
    struct workers *workers;
    struct job_runner runner;
    pthread_t thread;
    bool is_started;
};

struct workers {
    struct workers_options options;
    pthread_mutex_t lock; // for all that follows, and the jobs' states
    pthread_cond_t has_work;
    pthread_cond_t has_result;
    size_t next_job;   // none before it is waiting
    size_t jobs_ahead; // started, and not yet taken
    bool is_stopping;
    struct job_result *spares;
    struct errand *first_errand; // of those that wait
    struct errand *last_errand;
    struct worker members[]; // the first is the caller
};

/** The next job to start, or NULL if there is none or no room for its result. */
static struct job *next_job(struct workers *workers)
{
    const struct workers_options *options = &workers->options;
    while (workers->next_job < options->job_count &&
           options->jobs[workers->next_job].state != JOB_WAITING)
        workers->next_job++;
    bool has_room =
        workers->jobs_ahead < (size_t)options->thread_count * JOBS_AHEAD_FOR_EACH_THREAD;
    return has_room && workers->next_job < options->job_count ? &options->jobs[workers->next_job]
                                                              : NULL;
}

/** Called with the lock held, which it lets go of meanwhile. */
static void run_job(struct worker *worker, struct job *job)
{
    struct workers *workers = worker->workers;
    job->state = JOB_RUNNING;
    workers->jobs_ahead++;
    struct job_result *result = workers->spares;
    if (result)
        workers->spares = result->next_spare;
    pthread_mutex_unlock(&workers->lock);

    if (!result)
        result = calloc(1, sizeof(*result));
    struct error *error =
        result ? job_run(&worker->runner, job->stream, job->slice, result) : error_no_memory();

    pthread_mutex_lock(&workers->lock);
    job->result = result;
    job->error = error;
    job->state = JOB_DONE;
    pthread_cond_signal(&workers->has_result);
}

/** Runs the first that waits. Likewise. */
static void run_errand(struct worker *worker)
{
    struct workers *workers = worker->workers;
    struct errand *errand = workers->first_errand;
    workers->first_errand = errand->next;
    errand->state = JOB_RUNNING;
    pthread_mutex_unlock(&workers->lock);
    errand->run(errand, (unsigned)(worker - workers->members));
    pthread_mutex_lock(&workers->lock);
    errand->state = JOB_DONE;
    pthread_cond_signal(&workers->has_result);
}

static void work_or_wait(struct worker *worker, pthread_cond_t *condition)
{
    struct workers *workers = worker->workers;
    struct job *job = next_job(workers);
    if (job)
        run_job(worker, job);
    else if (workers->first_errand)
        run_errand(worker);
    else
        pthread_cond_wait(condition, &workers->lock);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->workers;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_stopping)
        work_or_wait(worker, &workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static struct error *start_members(struct workers *workers)
{
    const struct workers_options *options = &workers->options;
    for (unsigned i = 0; i < options->thread_count; i++) {
        struct worker *worker = &workers->members[i];
        worker->workers = workers;
        worker->runner = (struct job_runner){.capture = options->capture, .clock = options->clock};
        TRY(decoder_new(options->engine, &worker->runner.decoder));
        // If a thread cannot be had, the others do its share.
        worker->is_started = i > 0 && pthread_create(&worker->thread, NULL, work, worker) == 0;
    }
    return NULL;
}

struct error *workers_start(const struct workers_options *options, struct workers **out)
{
    unsigned count = (unsigned)clamp_u64(options->thread_count, 1, max_u64(options->job_count, 1));
    struct workers *workers = calloc(1, sizeof(*workers) + count * sizeof(struct worker));
    TRY_ALLOC(workers);
    workers->options = *options;
    workers->options.thread_count = count;
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->has_result, NULL);
    struct error *error = start_members(workers);
    if (error)
        workers_free(workers);
    else
        *out = workers;
    return error;
}

struct error *workers_take(struct workers *workers, struct job *job, struct job_result **result)
{
    pthread_mutex_lock(&workers->lock);
    if (job->state == JOB_WAITING)
        run_job(workers->members, job);
    while (job->state != JOB_DONE)
        work_or_wait(workers->members, &workers->has_result);
    workers->jobs_ahead--;
    pthread_cond_signal(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);

    if (job->error)
        return TAKE(job->error);
    *result = TAKE(job->result);
    return NULL;
}

void workers_release(struct workers *workers, struct job_result *result)
{
    if (!result)
        return;
    pthread_mutex_lock(&workers->lock);
    result->next_spare = workers->spares;
    workers->spares = result;
    pthread_mutex_unlock(&workers->lock);
}

unsigned workers_count(const struct workers *workers)
{
    return workers->options.thread_count;
}

void workers_send(struct workers *workers, struct errand *errand)
{
    errand->state = JOB_WAITING;
    errand->next = NULL;
    pthread_mutex_lock(&workers->lock);
    if (workers->first_errand)
        workers->last_errand->next = errand;
    else
        workers->first_errand = errand;
    workers->last_errand = errand;
    pthread_cond_signal(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
}

void workers_finish(struct workers *workers, struct errand *errand)
{
    pthread_mutex_lock(&workers->lock);
    while (errand->state != JOB_DONE) {
        if (workers->first_errand)
            run_errand(workers->members);
        else
            work_or_wait(workers->members, &workers->has_result);
    }
    pthread_mutex_unlock(&workers->lock);
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->is_stopping = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->options.thread_count; i++) {
        if (workers->members[i].is_started)
            pthread_join(workers->members[i].thread, NULL);
        job_runner_free(&workers->members[i].runner);
    }

    for (size_t i = 0; i < workers->options.job_count; i++) {
        job_result_free(workers->options.jobs[i].result);
        error_free(workers->options.jobs[i].error);
    }
    while (workers->spares) {
        struct job_result *spare = workers->spares;
        workers->spares = spare->next_spare;
        job_result_free(spare);
    }
    pthread_cond_destroy(&workers->has_result);
    pthread_cond_destroy(&workers->has_work);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
