#include "live/task_events.h"

#include "tracepoint/fields.h"

/** In the order of the selection. */
enum task_event {
    NEW_TASK,
    RENAME,
    EXIT,
    CGROUP_ATTACH,
};

static const char *const event_names[] = {
    [NEW_TASK] = "task:task_newtask",
    [RENAME] = "task:task_rename",
    [EXIT] = "sched:sched_process_exit",
    [CGROUP_ATTACH] = CGROUP_MOVE_EVENT,
};

struct payload {
    struct tracepoint_formats *formats;
    uint64_t id;
    struct cursor bytes;
};

struct error *task_events_init(struct task_events *events, bool wants_cgroups)
{
    for (size_t i = 0; i < (wants_cgroups ? ARRAY_SIZE(event_names) : CGROUP_ATTACH); i++)
        TRY(selection_add(&events->selection, event_names[i]));
    return selection_parse_formats(&events->selection, &events->formats);
}

/** @otherwise if the format has no such field, or the payload is too short for it. */
static uint64_t field_number(struct payload payload, const char *name, uint64_t otherwise)
{
    struct tracepoint_field field = tracepoint_field_find(payload.formats, payload.id, name);
    uint64_t value = 0;
    return tracepoint_field_number(&field, payload.bytes, &value) ? value : otherwise;
}

static const char *field_text(struct payload payload, const char *name)
{
    struct tracepoint_field field = tracepoint_field_find(payload.formats, payload.id, name);
    struct cursor bytes;
    return tracepoint_field_bytes(&field, payload.bytes, &bytes) ? cursor_string(&bytes) : "";
}

static struct error *apply_attach(struct payload payload, struct live_tasks *tasks, int32_t tid)
{
    if (field_number(payload, "dst_root", 0) != 0) // a version 1 hierarchy
        return NULL;
    return live_tasks_move(tasks, tid, field_number(payload, "dst_id", 0),
                           field_text(payload, "dst_path"));
}

static struct error *describe(struct live_tasks *tasks, int32_t tid, int32_t current_tid,
                              struct task_change *change)
{
    const struct live_task *task = live_tasks_get(tasks, tid);
    const struct live_task *current = live_tasks_get(tasks, current_tid);
    TRY_ALLOC(task && current);
    change->task = task->task;
    change->parent = current->task;
    return NULL;
}

struct error *task_events_apply(struct task_events *events, struct cursor bytes,
                                struct live_tasks *tasks, struct task_change *change)
{
    change->kind = TASK_UNCHANGED;
    struct payload_header header = payload_header_of(bytes);
    const struct perf_attr *attr = selection_find(&events->selection, header.id);
    struct payload payload = {events->formats, header.id, bytes};
    if (!attr)
        return NULL;
    // Some kernels leave the thread out of task_rename.
    int32_t tid = (int32_t)field_number(payload, "pid", (uint64_t)header.tid);

    switch ((enum task_event)attr->index) {
    case NEW_TASK:
        TRY(live_tasks_fork(tasks, header.tid, tid, field_number(payload, "clone_flags", 0)));
        change->kind = TASK_FORKED;
        break;
    case RENAME:
        TRY(live_tasks_rename(tasks, tid, field_text(payload, "newcomm")));
        change->kind = TASK_RENAMED;
        break;
    case EXIT:
        TRY(live_tasks_exit(tasks, tid));
        change->kind = TASK_EXITED;
        break;
    case CGROUP_ATTACH:
        return apply_attach(payload, tasks, tid);
    }
    return describe(tasks, tid, header.tid, change);
}

void task_events_free(struct task_events *events)
{
    selection_free(&events->selection);
    tracepoint_formats_free(events->formats);
}
