#include "live/consumers.h"

#include <stdio.h>

static struct error *choose_cgroup(struct consumer_set *set, const char *name)
{
    const char *mount = set->tasks.cgroup_mount;
    const char *path = strncmp(name, mount, strlen(mount)) == 0 ? name + strlen(mount) : name;
    snprintf(set->cgroup, sizeof(set->cgroup), "/%s", path + strspn(path, "/"));
    for (size_t end = strlen(set->cgroup); end > 0 && set->cgroup[end - 1] == '/'; end--)
        set->cgroup[end - 1] = '\0';
    if (!proc_cgroup_id(mount, set->cgroup))
        return error_new(ERROR_USAGE, "there is no cgroup '%s'; they are the folders under %s",
                         name, mount);
    return NULL;
}

struct error *consumer_set_init(struct consumer_set *set, const struct controller_options *options)
{
    bool wants_cgroups = options->wants_cgroups || options->cgroup;
    if (wants_cgroups)
        TRY(proc_find_cgroup_mount(set->tasks.cgroup_mount));
    if (options->cgroup)
        TRY(choose_cgroup(set, options->cgroup));
    return task_events_init(&set->task_events, wants_cgroups);
}

static void consumer_free(struct consumer *consumer)
{
    selection_free(&consumer->selection);
    tracepoint_formats_free(consumer->formats);
    free(consumer);
}

void consumer_set_free(struct consumer_set *set)
{
    VEC_FOR (member, &set->members)
        consumer_free(*member);
    VEC_FREE(&set->members);
    live_tasks_free(&set->tasks);
    kernel_names_free(&set->kernel_names);
    task_events_free(&set->task_events);
}

static struct error *select_events(struct consumer *consumer, bool has_cgroups)
{
    const struct consumer_options *options = &consumer->options;
    for (size_t i = 0; i < options->event_count; i++)
        TRY(selection_add_matches(&consumer->selection, options->events[i]));
    if (options->wants_markers)
        TRY(selection_add(&consumer->selection, MARKER_EVENT));
    VEC_FOR (attr, &consumer->selection.attrs)
        attr->sample_type |= has_cgroups ? SAMPLE_CGROUP : 0;
    return selection_parse_formats(&consumer->selection, &consumer->formats);
}

struct error *consumer_set_add(struct consumer_set *set, const struct consumer_options *options,
                               struct consumer **out)
{
    TRY_ALLOC(VEC_RESERVE(&set->members, 1));
    struct consumer *consumer = calloc(1, sizeof(*consumer));
    TRY_ALLOC(consumer);
    consumer->options = *options;
    struct error *error = select_events(consumer, *set->tasks.cgroup_mount);
    if (!error)
        error =
            tracepoint_formats_set_namer(consumer->formats, kernel_names_find, &set->kernel_names);
    if (error)
        consumer_free(consumer);
    else
        *out = set->members.items[set->members.count++] = consumer;
    return error;
}

void consumer_set_remove(struct consumer_set *set, struct consumer *consumer)
{
    size_t kept = 0;
    VEC_FOR (member, &set->members)
        if (*member != consumer)
            set->members.items[kept++] = *member;
    set->members.count = kept;
    consumer_free(consumer);
}

size_t consumer_set_count_wanting(const struct consumer_set *set, uint64_t id)
{
    size_t count = 0;
    VEC_FOR (member, &set->members)
        count += selection_find(&(*member)->selection, id) != NULL;
    return count;
}

struct tracepoint_formats *consumer_formats(const struct consumer *consumer)
{
    return consumer->formats;
}

const struct selection *consumer_selection(const struct consumer *consumer)
{
    return &consumer->selection;
}

static bool keeps_task(const struct consumer_set *set, const struct task *task)
{
    return !*set->cgroup || (task->cgroup && cgroup_is_within(task->cgroup, set->cgroup));
}

static struct error *deliver_loss(struct consumer_set *set, int32_t cpu,
                                  const struct ring_item *item)
{
    struct event gap = {
        .kind = EVENT_GAP,
        .detail = GAP_LOST_DATA,
        .is_start = true,
        .cpu = cpu,
        .task = {.pid = NO_THREAD, .tid = NO_THREAD},
        .end_time = item->end_time,
        .lost_events = item->lost_events,
    };
    VEC_FOR (member, &set->members) {
        const struct consumer *consumer = *member;
        gap.time = max_u64(item->time, consumer->since);
        if (gap.time <= gap.end_time)
            TRY(consumer->options.on_event(consumer->options.context, &gap));
    }
    return NULL;
}

struct error *consumer_set_deliver(struct consumer_set *set, const struct cpu_ring *ring,
                                   const struct ring_item *item)
{
    if (item->size == 0)
        return deliver_loss(set, ring->cpu, item);
    struct cursor payload = cpu_ring_payload(ring, item);
    struct payload_header header = payload_header_of(payload);
    const struct live_task *task = live_tasks_get(&set->tasks, header.tid);
    TRY_ALLOC(task);
    if (!keeps_task(set, &task->task))
        return NULL;

    struct recorded_sample sample = {
        .fields = {.pid = task->task.pid,
                   .tid = header.tid,
                   .time = item->time,
                   .cpu = ring->cpu,
                   .period = 1,
                   .raw = payload,
                   .cgroup = task->cgroup},
        .misc = MISC_MODE_KERNEL,
    };
    struct event event = {
        .kind = EVENT_RECORDED,
        .privilege = PRIVILEGE_KERNEL,
        .cpu = ring->cpu,
        .task = task->task,
        .time = item->time,
        .end_time = item->time,
        .recorded = &sample,
    };
    VEC_FOR (member, &set->members) {
        const struct consumer *consumer = *member;
        sample.attr = selection_find(&consumer->selection, header.id);
        if (sample.attr && item->time >= consumer->since)
            TRY(consumer->options.on_event(consumer->options.context, &event));
    }
    return NULL;
}

struct error *consumer_set_deliver_change(struct consumer_set *set, const struct cpu_ring *ring,
                                          const struct ring_item *item)
{
    if (item->size == 0)
        return NULL;
    struct task_change change = {.time = item->time, .cpu = ring->cpu};
    TRY(task_events_apply(&set->task_events, cpu_ring_payload(ring, item), &set->tasks, &change));
    if (change.kind == TASK_UNCHANGED || !keeps_task(set, &change.task))
        return NULL;
    VEC_FOR (member, &set->members) {
        const struct consumer *consumer = *member;
        if (consumer->options.on_task_change && item->time >= consumer->since)
            TRY(consumer->options.on_task_change(consumer->options.context, &change));
    }
    return NULL;
}

struct error *consumer_set_end_drain(struct consumer_set *set)
{
    VEC_FOR (member, &set->members)
        if ((*member)->options.on_drained)
            TRY((*member)->options.on_drained((*member)->options.context));
    return NULL;
}
