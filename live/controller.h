// Live tracepoints. One controller owns a tracefs instance on perf's clock and drains all its CPUs;
// consumers with different events share it, and each starts and stops on its own.
//
//   controller_new(); controller_follow() for each process, unless it is system-wide;
//   controller_subscribe(); controller_step() again and again; controller_stop().
//
// It has no thread: consumers are called from within these functions, and must not call them.
// Forks, names and exits come through a second, small instance, so that a flood of events cannot
// overwrite them, and they are never counted among a consumer's losses.
#pragma once

#include "live/task_events.h"
#include "tracepoint/formats.h"

enum {
    DRAIN_PERIOD_DEFAULT_MS = 100,
    DRAIN_PERIOD_LEAST_MS = 1,
    DRAIN_PERIOD_MOST_MS = 60 * 1000,
};

#define BUFFER_DEFAULT_BYTES (4 * MIB)

/** Zero means the default. */
struct controller_options {
    uint64_t buffer_bytes; // for each CPU
    size_t page_quota;     // for each CPU and drain period; by default, twice its buffer
    bool is_system_wide;   // every task but the calling thread, whose reading would feed itself
    bool wants_cgroups;    // fills in `task.cgroup` and `recorded->fields.cgroup`
    const char *cgroup;    // of the tasks traced, keeps only those in this cgroup or below it
};

struct consumer_options {
    const char *const *events; // "system:event" or "event", with globs and commas
    size_t event_count;
    bool wants_markers;       // MARKER_EVENT too
    unsigned drain_period_ms; // the shortest among the consumers wins; 0 for the default

    /**
     * Gets events in time order across CPUs, each valid for the call. An EVENT_RECORDED has a task,
     * CPU, time, `recorded->attr` and `recorded->fields`. An EVENT_GAP says that `lost_events` of
     * any consumer were lost on its CPU between `time` and `end_time`.
     */
    event_visitor_fn *on_event;
    /** May be NULL. Called in order with the events. */
    struct error *(*on_task_change)(void *context, const struct task_change *change);
    /** May be NULL. Called after each drain: the moment to write out what is buffered. */
    struct error *(*on_drained)(void *context);
    void *context;
};

struct cpu_totals {
    int32_t cpu;
    uint64_t events;   // that were read
    uint64_t overruns; // overwritten before they were read
    uint64_t drops;    // for which the kernel found no room
    uint64_t lost_task_changes;
};

struct controller;
struct consumer;

MUST_CHECK struct error *controller_new(const struct controller_options *options,
                                        struct controller **out);

/** Frees its consumers too, with no flush, and leaves tracefs as it was. */
void controller_free(struct controller *controller);
DEFINE_AUTO(controller_free, controller)

/** Traces the threads of process @pid, and all the threads and processes that they start. */
MUST_CHECK struct error *controller_follow(struct controller *controller, int32_t pid);

/** Whether the kernel has the tracepoint "system:event". */
bool controller_has_event(const struct controller *controller, const char *name);

/** Writes to a control file of the instance, such as "syscall_user_buf_size". */
MUST_CHECK struct error *controller_set(struct controller *controller, const char *file,
                                        const char *text);

/** The instance's trace_marker. */
const char *controller_marker_path(const struct controller *controller);

/** The path of the cgroup that the options keep to, as /proc has it; NULL for all. */
const char *controller_kept_cgroup(const struct controller *controller);

/** Starts a consumer, which gets what happens from now on, and nothing before this has returned. */
MUST_CHECK struct error *controller_subscribe(struct controller *controller,
                                              const struct consumer_options *options,
                                              struct consumer **out);

/** Flushes, then frees @consumer and switches off the events that no other wants. */
MUST_CHECK struct error *controller_unsubscribe(struct controller *controller,
                                                struct consumer *consumer);

/** These two live as long as the consumer. */
struct tracepoint_formats *consumer_formats(const struct consumer *consumer);
const struct selection *consumer_selection(const struct consumer *consumer);

/** The period in force. */
unsigned controller_drain_period_ms(const struct controller *controller);

/**
 * Waits until the period ends or a buffer is half full, and then drains. It returns sooner when
 * @wake_fd (or -1) is readable, or after @timeout_ms (or -1).
 */
MUST_CHECK struct error *controller_step(struct controller *controller, int wake_fd,
                                         int timeout_ms);

/** Delivers all that has happened so far. It ignores the quota, but reads one buffer at most. */
MUST_CHECK struct error *controller_flush(struct controller *controller);

/** Ends tracing for good, and delivers the last events and losses. */
MUST_CHECK struct error *controller_stop(struct controller *controller);

size_t controller_cpu_count(const struct controller *controller);

/** @index is below controller_cpu_count(). */
MUST_CHECK struct error *controller_totals(const struct controller *controller, size_t index,
                                           struct cpu_totals *totals);
