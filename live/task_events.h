// The tracepoints that tell of threads being born, renamed, moved and ended, read into the table.
#pragma once

#include "live/selection.h"
#include "live/tasks.h"

#define CGROUP_MOVE_EVENT "cgroup:cgroup_attach_task"

enum task_change_kind {
    TASK_UNCHANGED,
    TASK_FORKED,
    TASK_RENAMED, // also by exec
    TASK_EXITED,
};

struct task_change {
    enum task_change_kind kind;
    uint64_t time;
    int32_t cpu;
    struct task task;   // after the change
    struct task parent; // of a fork
};

/** A zeroed one is empty. */
struct task_events {
    struct selection selection; // the events to switch on
    struct tracepoint_formats *formats;
};

MUST_CHECK struct error *task_events_init(struct task_events *events, bool wants_cgroups);

/** Applies the @bytes of one event to @tasks, and fills all of @change but its time and CPU. */
MUST_CHECK struct error *task_events_apply(struct task_events *events, struct cursor bytes,
                                           struct live_tasks *tasks, struct task_change *change);

void task_events_free(struct task_events *events);

/** Every payload starts with its format's ID, two bytes of flags, and the current thread. */
struct payload_header {
    uint16_t id;
    int32_t tid;
};

static inline struct payload_header payload_header_of(struct cursor payload)
{
    struct payload_header header = {.id = cursor_u16(&payload)};
    cursor_skip(&payload, 2);
    header.tid = cursor_i32(&payload);
    return header;
}
