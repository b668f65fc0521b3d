#include "live/controller.h"

#include "base/monotonic.h"
#include "live/consumers.h"
#include "live/live_rings.h"
#include "live/outside_moves.h"

#include <stdio.h>
#include <unistd.h>

#define TASK_BUFFER_BYTES (256 * KIB)
#define NS_PER_MS (NS_PER_SECOND / 1000)

enum {
    MAX_THREAD_SCANS = 8
};

struct controller {
    struct instance *events;
    struct instance *task_changes;
    struct outside_moves moves;
    struct live_rings rings; // of `events` for each CPU, then of `task_changes`, then of `moves`
    size_t cpu_count;
    struct consumer_set consumers;
    char *marker_path;

    size_t quota;
    size_t flush_bound;
    uint64_t period_start_ns;
    bool is_system_wide;
    bool has_target;
};

static struct error *visit_item(void *context, size_t ring_index, const struct ring_item *item)
{
    struct controller *controller = context;
    const struct cpu_ring *ring = &controller->rings.rings.items[ring_index];
    if (ring_index < controller->cpu_count)
        return consumer_set_deliver(&controller->consumers, ring, item);
    return consumer_set_deliver_change(&controller->consumers, ring, item);
}

static struct error *switch_event(struct instance *instance, const char *name, bool is_on)
{
    if (strcmp(name, MARKER_EVENT) == 0)
        return NULL;
    char path[PATH_MAX];
    event_file_path(name, "enable", path, sizeof(path));
    return instance_write(instance, path, is_on ? "1" : "0");
}

static struct error *write_id(struct instance *instance, const char *file, int32_t id)
{
    char text[16];
    snprintf(text, sizeof(text), "%d", id);
    return instance_write(instance, file, text);
}

static struct error *write_to_both(struct controller *controller, const char *file, int32_t number)
{
    TRY(write_id(controller->task_changes, file, number));
    return write_id(controller->events, file, number);
}

/** Learns the names of the threads that run already, which may be gone when their events come. */
static struct error *meet_all_threads(struct controller *controller)
{
    id_list pids = {0};
    id_list tids = {0};
    bool has_memory = proc_list_processes(&pids);
    VEC_FOR (pid, &pids)
        has_memory = has_memory && proc_list_threads(*pid, &tids);
    VEC_FOR (tid, &tids)
        has_memory = has_memory && live_tasks_get(&controller->consumers.tasks, *tid);
    VEC_FREE(&pids);
    VEC_FREE(&tids);
    return has_memory ? NULL : error_no_memory();
}

static struct error *follow_everything(struct controller *controller)
{
    controller->is_system_wide = controller->has_target = true;
    // Kernels before 5.7 cannot leave a thread out. The quota then bounds what it adds.
    error_free(write_id(controller->events, "set_event_notrace_pid", gettid()));
    TRY(write_id(controller->task_changes, "tracing_on", 1));
    return meet_all_threads(controller);
}

static struct error *set_up(struct controller *controller, const struct controller_options *options)
{
    uint64_t buffer_bytes = options->buffer_bytes ? options->buffer_bytes : BUFFER_DEFAULT_BYTES;
    size_t page_size = (size_t)getpagesize();
    controller->quota =
        options->page_quota ? options->page_quota : 2 * ((size_t)(buffer_bytes / page_size) + 1);
    // The kernel adds pages for their headers, and one for the reader.
    size_t pages = (size_t)(max_u64(buffer_bytes, TASK_BUFFER_BYTES) / page_size);
    controller->flush_bound = pages + pages / 64 + 4;

    TRY(instance_new(buffer_bytes, &controller->events));
    if (!proc_has_kernel_pids())
        return error_new(ERROR_UNSUPPORTED,
                         "tracefs knows tasks by the host's PIDs, and this is another PID "
                         "namespace; run on the host, or in a container with --pid=host");
    TRY(consumer_set_init(&controller->consumers, options));
    TRY(instance_new(TASK_BUFFER_BYTES, &controller->task_changes));
    TRY_ALLOC(asprintf(&controller->marker_path, "%s/trace_marker",
                       instance_path(controller->events)) >= 0);
    controller->rings = (struct live_rings){.visit = visit_item, .context = controller};
    TRY(live_rings_add(&controller->rings, controller->events));
    controller->cpu_count = controller->rings.rings.count;
    TRY(live_rings_add(&controller->rings, controller->task_changes));
    if (controller->rings.rings.count != 2 * controller->cpu_count)
        return error_new(ERROR_SYSTEM, "a CPU went online or offline; try again");

    if ((options->wants_cgroups || options->cgroup) && !options->is_system_wide) {
        TRY(outside_moves_init(&controller->moves));
        TRY(live_rings_add(&controller->rings, controller->moves.instance));
    }
    TRY(write_to_both(controller, "options/event-fork", !options->is_system_wide));
    VEC_FOR (attr, &controller->consumers.task_events.selection.attrs)
        TRY(switch_event(controller->task_changes, attr->name, true));
    return options->is_system_wide ? follow_everything(controller) : NULL;
}

struct error *controller_new(const struct controller_options *options, struct controller **out)
{
    struct controller *controller = calloc(1, sizeof(*controller));
    TRY_ALLOC(controller);
    struct error *error = set_up(controller, options);
    if (error)
        controller_free(controller);
    else
        *out = controller;
    return error;
}

void controller_free(struct controller *controller)
{
    if (!controller)
        return;
    live_rings_free(&controller->rings);
    instance_free(controller->events);
    instance_free(controller->task_changes);
    outside_moves_free(&controller->moves);
    consumer_set_free(&controller->consumers);
    free(controller->marker_path);
    free(controller);
}

/** A thread may be born during a scan, of one that is not followed yet, so it scans again. */
static struct error *follow_threads(struct controller *controller, int32_t pid, id_list *tids,
                                    struct table *followed)
{
    for (int scan = 0; scan < MAX_THREAD_SCANS; scan++) {
        size_t count_before = followed->count;
        tids->count = 0;
        TRY_ALLOC(proc_list_threads(pid, tids));
        VEC_FOR (tid, tids) {
            if (table_get_number(followed, (uint64_t)*tid, 0))
                continue;
            TRY(write_to_both(controller, "set_event_pid", *tid));
            TRY_ALLOC(table_put_number(followed, (uint64_t)*tid, 0, 1));
            TRY_ALLOC(live_tasks_get(&controller->consumers.tasks, *tid));
        }
        if (followed->count == count_before)
            break;
    }
    return followed->count ? NULL : error_new(ERROR_USAGE, "there is no process %d", pid);
}

struct error *controller_follow(struct controller *controller, int32_t pid)
{
    if (controller->is_system_wide)
        return NULL;
    if (controller->moves.instance)
        TRY(outside_moves_watch(&controller->moves, pid));
    id_list tids = {0};
    struct table followed = {0};
    struct error *error = follow_threads(controller, pid, &tids, &followed);
    VEC_FREE(&tids);
    table_free(&followed);
    TRY(error);
    controller->has_target = true;
    return write_id(controller->task_changes, "tracing_on", 1);
}

bool controller_has_event(const struct controller *controller, const char *name)
{
    char file[PATH_MAX];
    event_file_path(name, "format", file, sizeof(file));
    char path[2 * PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", instance_path(controller->events), file);
    return access(path, F_OK) == 0;
}

struct error *controller_set(struct controller *controller, const char *file, const char *text)
{
    return instance_write(controller->events, file, text);
}

const char *controller_marker_path(const struct controller *controller)
{
    return controller->marker_path;
}

const char *controller_kept_cgroup(const struct controller *controller)
{
    return *controller->consumers.cgroup ? controller->consumers.cgroup : NULL;
}

/** Switches the events that @consumer alone wants. */
static struct error *switch_own_events(struct controller *controller,
                                       const struct consumer *consumer, bool is_on)
{
    VEC_FOR (attr, &consumer->selection.attrs)
        if (consumer_set_count_wanting(&controller->consumers, attr->config) == 1)
            TRY(switch_event(controller->events, attr->name, is_on));
    return NULL;
}

static void start_period(struct controller *controller)
{
    controller->period_start_ns = monotonic_ns();
    live_rings_start_period(&controller->rings, controller->quota);
}

static struct error *start_consumer(struct controller *controller, struct consumer *consumer)
{
    TRY(switch_own_events(controller, consumer, true));
    TRY(live_rings_now(&controller->rings, &consumer->since));
    if (controller->consumers.members.count > 1)
        return NULL;
    start_period(controller);
    return write_id(controller->events, "tracing_on", 1);
}

struct error *controller_subscribe(struct controller *controller,
                                   const struct consumer_options *options, struct consumer **out)
{
    // To tracefs, an empty list of tasks means all of them.
    if (!controller->has_target)
        return error_new(ERROR_USAGE, "there is nothing to trace: no process is followed");
    if (options->drain_period_ms > DRAIN_PERIOD_MOST_MS)
        return error_new(ERROR_USAGE, "a drain period is from 1 ms to 60 s");
    struct consumer *consumer = NULL;
    TRY(consumer_set_add(&controller->consumers, options, &consumer));
    struct error *error = start_consumer(controller, consumer);
    if (error) {
        error_free(switch_own_events(controller, consumer, false));
        consumer_set_remove(&controller->consumers, consumer);
        return error;
    }
    *out = consumer;
    return NULL;
}

struct error *controller_unsubscribe(struct controller *controller, struct consumer *consumer)
{
    struct error *error = switch_own_events(controller, consumer, false);
    if (!error)
        error = controller_flush(controller);
    consumer_set_remove(&controller->consumers, consumer);
    return error;
}

unsigned controller_drain_period_ms(const struct controller *controller)
{
    uint64_t shortest = DRAIN_PERIOD_MOST_MS;
    VEC_FOR (member, &controller->consumers.members) {
        unsigned period = (*member)->options.drain_period_ms;
        shortest = min_u64(shortest, period ? period : DRAIN_PERIOD_DEFAULT_MS);
    }
    return (unsigned)shortest;
}

static int ms_left_in_period(const struct controller *controller)
{
    uint64_t period = controller_drain_period_ms(controller);
    uint64_t passed = (monotonic_ns() - controller->period_start_ns) / NS_PER_MS;
    return (int)(period - min_u64(passed, period));
}

struct error *controller_step(struct controller *controller, int wake_fd, int timeout_ms)
{
    int left_ms = ms_left_in_period(controller);
    bool is_filling = false;
    TRY(live_rings_wait(&controller->rings, wake_fd,
                        timeout_ms >= 0 && timeout_ms < left_ms ? timeout_ms : left_ms,
                        &is_filling));
    if (ms_left_in_period(controller) == 0)
        start_period(controller);
    else if (!is_filling)
        return NULL;
    TRY(live_rings_drain(&controller->rings));
    return consumer_set_end_drain(&controller->consumers);
}

struct error *controller_flush(struct controller *controller)
{
    TRY(live_rings_flush(&controller->rings, controller->flush_bound));
    return consumer_set_end_drain(&controller->consumers);
}

struct error *controller_stop(struct controller *controller)
{
    TRY(write_id(controller->events, "tracing_on", 0));
    TRY(write_id(controller->task_changes, "tracing_on", 0));
    TRY(live_rings_finish(&controller->rings, controller->flush_bound));
    return consumer_set_end_drain(&controller->consumers);
}

size_t controller_cpu_count(const struct controller *controller)
{
    return controller->cpu_count;
}

struct error *controller_totals(const struct controller *controller, size_t index,
                                struct cpu_totals *totals)
{
    const struct cpu_ring *ring = &controller->rings.rings.items[index];
    struct ring_stats stats = {0};
    TRY(cpu_ring_read_stats(ring, &stats));
    *totals = (struct cpu_totals){
        .cpu = ring->cpu,
        .events = ring->events,
        .overruns = stats.overruns,
        .drops = stats.drops,
        .lost_task_changes = ring[controller->cpu_count].lost_events,
    };
    return NULL;
}
