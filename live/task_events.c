#include "live/task_events.h"

#include <event-parse.h>
#include <stdio.h>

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
    struct tep_event *format;
    struct cursor bytes;
};

struct error *task_events_init(struct task_events *events, bool wants_cgroups)
{
    tep_set_loglevel(TEP_LOG_NONE);
    TRY_ALLOC(events->tep = tep_alloc());
    for (size_t i = 0; i < (wants_cgroups ? ARRAY_SIZE(event_names) : CGROUP_ATTACH); i++) {
        TRY(selection_add(&events->selection, event_names[i]));
        const struct format_text *format = &events->selection.formats.items[i];
        tep_parse_event(events->tep, (const char *)format->text.at, format->text.left,
                        format->system);
    }
    return NULL;
}

/** Empty if the format has no such field, or the payload is too short for it. */
static struct cursor field_bytes(struct payload payload, const char *name)
{
    const struct tep_format_field *field = tep_find_field(payload.format, name);
    if (!field)
        return cursor_over(NULL, 0);
    struct cursor rest = payload.bytes;
    cursor_skip(&rest, (uint64_t)field->offset);
    struct cursor bytes = cursor_split(&rest, (uint64_t)field->size);
    if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
        return bytes;
    uint32_t location = cursor_u32(&bytes);
    cursor_skip(&payload.bytes, bit_field(location, 15, 0));
    return cursor_split(&payload.bytes, bit_field(location, 31, 16));
}

static uint64_t field_number(struct payload payload, const char *name)
{
    struct cursor bytes = field_bytes(payload, name);
    return bytes.left == sizeof(uint64_t) ? cursor_u64(&bytes) : cursor_u32(&bytes);
}

static const char *field_text(struct payload payload, const char *name)
{
    struct cursor bytes = field_bytes(payload, name);
    return cursor_string(&bytes);
}

static struct error *apply_attach(struct payload payload, struct live_tasks *tasks, int32_t tid)
{
    if (field_number(payload, "dst_root") != 0) // a version 1 hierarchy
        return NULL;
    return live_tasks_move(tasks, tid, field_number(payload, "dst_id"),
                           field_text(payload, "dst_path"));
}

static struct error *describe(struct live_tasks *tasks, int32_t tid, int32_t current_tid,
                              struct task_change *change)
{
    const struct live_task *task = live_tasks_get(tasks, tid);
    const struct live_task *current = live_tasks_get(tasks, current_tid);
    TRY_ALLOC(task && current);
    change->task = task->task;
    change->cgroup = task->cgroup;
    change->parent = current->task;
    return NULL;
}

struct error *task_events_apply(struct task_events *events, struct cursor bytes,
                                struct live_tasks *tasks, struct task_change *change)
{
    change->kind = TASK_UNCHANGED;
    struct payload_header header = payload_header_of(bytes);
    const struct perf_attr *attr = selection_find(&events->selection, header.id);
    struct payload payload = {tep_find_event(events->tep, header.id), bytes};
    if (!attr || !payload.format)
        return NULL;
    // Some kernels leave the thread out of task_rename.
    int32_t tid =
        field_bytes(payload, "pid").left ? (int32_t)field_number(payload, "pid") : header.tid;

    switch ((enum task_event)attr->index) {
    case NEW_TASK:
        TRY(live_tasks_fork(tasks, header.tid, tid, field_number(payload, "clone_flags")));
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
    if (events->tep)
        tep_free(events->tep);
}
