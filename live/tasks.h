// The threads of a live run as they are at the event in hand: process, name and cgroup. It is told
// of changes in time order, and asks /proc about a thread that it has not heard of.
#pragma once

#include "base/names.h"
#include "live/proc.h"
#include "timeline/event.h"

enum {
    TASKS_KEPT_AFTER_EXIT = 1024 // a thread still has events after its exit
};

struct live_task {
    struct task task;
    uint64_t cgroup; // 0 if it is not known, or not wanted
    bool has_exited;
};

/** A zeroed table is empty, and knows no cgroups. */
struct live_tasks {
    struct table by_tid;
    struct names names;
    int32_t exited[TASKS_KEPT_AFTER_EXIT];
    size_t exit_count;
    char cgroup_mount[PATH_MAX]; // empty if cgroups are not wanted
};

/** Valid until the next change. A thread that /proc lacks has no PID or name. NULL: no memory. */
struct live_task *live_tasks_get(struct live_tasks *tasks, int32_t tid);

/** @clone_flags are those of clone(2). */
MUST_CHECK struct error *live_tasks_fork(struct live_tasks *tasks, int32_t parent_tid, int32_t tid,
                                         uint64_t clone_flags);

MUST_CHECK struct error *live_tasks_rename(struct live_tasks *tasks, int32_t tid, const char *comm);

MUST_CHECK struct error *live_tasks_exit(struct live_tasks *tasks, int32_t tid);

/** Moves a thread to a cgroup; or if it leads a process, all the threads of that. */
MUST_CHECK struct error *live_tasks_move(struct live_tasks *tasks, int32_t tid, uint64_t cgroup,
                                         const char *path);

void live_tasks_free(struct live_tasks *tasks);
