#include "live/tasks.h"

#include <sched.h>

#define CLONE_FLAG_INTO_CGROUP (UINT64_C(1) << 33)

/** These three are false only if there is no memory. */
static bool place_in_cgroup(struct live_tasks *tasks, struct live_task *task, uint64_t cgroup,
                            const char *path)
{
    task->cgroup = cgroup;
    task->task.cgroup = names_intern(&tasks->names, path);
    return task->task.cgroup != NULL;
}

static bool look_up_cgroup(struct live_tasks *tasks, struct live_task *task)
{
    char path[PATH_MAX];
    if (!*tasks->cgroup_mount || !proc_read_cgroup(task->task.tid, path))
        return true;
    uint64_t cgroup = proc_cgroup_id(tasks->cgroup_mount, path);
    return !cgroup || place_in_cgroup(tasks, task, cgroup, path);
}

static bool look_up(struct live_tasks *tasks, struct live_task *task)
{
    struct proc_task found = {.pid = 0, .comm = "swapper"}; // the idle task is not in /proc
    if (task->task.tid != 0 && !proc_read_task(task->task.tid, &found))
        return true;
    task->task.pid = found.pid;
    task->task.comm = names_intern(&tasks->names, found.comm);
    return task->task.comm && look_up_cgroup(tasks, task);
}

/** Replaces any earlier thread with this TID. */
static struct live_task *add_task(struct live_tasks *tasks, int32_t tid)
{
    struct live_task *task = table_get(&tasks->by_tid, (uint64_t)tid, 0);
    if (!task) {
        task = malloc(sizeof(*task));
        if (!task || !table_put(&tasks->by_tid, (uint64_t)tid, 0, task)) {
            free(task);
            return NULL;
        }
    }
    *task = (struct live_task){.task = {.pid = -1, .tid = tid}};
    return task;
}

struct live_task *live_tasks_get(struct live_tasks *tasks, int32_t tid)
{
    struct live_task *task = table_get(&tasks->by_tid, (uint64_t)tid, 0);
    if (likely(task))
        return task;
    task = add_task(tasks, tid);
    return task && look_up(tasks, task) ? task : NULL;
}

struct error *live_tasks_fork(struct live_tasks *tasks, int32_t parent_tid, int32_t tid,
                              uint64_t clone_flags)
{
    const struct live_task *parent = live_tasks_get(tasks, parent_tid);
    struct live_task *child = add_task(tasks, tid);
    TRY_ALLOC(parent && child);
    child->task.pid = clone_flags & CLONE_THREAD ? parent->task.pid : tid;
    child->task.comm = parent->task.comm;
    if (clone_flags & CLONE_FLAG_INTO_CGROUP) {
        TRY_ALLOC(look_up_cgroup(tasks, child));
    } else {
        child->cgroup = parent->cgroup;
        child->task.cgroup = parent->task.cgroup;
    }
    return NULL;
}

struct error *live_tasks_rename(struct live_tasks *tasks, int32_t tid, const char *comm)
{
    struct live_task *task = live_tasks_get(tasks, tid);
    TRY_ALLOC(task && (task->task.comm = names_intern(&tasks->names, comm)));
    task->has_exited = false; // a thread that calls exec takes over the TID of its dead leader
    return NULL;
}

struct error *live_tasks_exit(struct live_tasks *tasks, int32_t tid)
{
    int32_t *slot = &tasks->exited[tasks->exit_count++ % TASKS_KEPT_AFTER_EXIT];
    struct live_task *oldest = table_get(&tasks->by_tid, (uint64_t)*slot, 0);
    if (oldest && oldest->has_exited) {
        table_remove(&tasks->by_tid, (uint64_t)*slot, 0);
        free(oldest);
    }
    *slot = tid;
    struct live_task *task = live_tasks_get(tasks, tid);
    TRY_ALLOC(task);
    task->has_exited = true;
    return NULL;
}

struct error *live_tasks_move(struct live_tasks *tasks, int32_t tid, uint64_t cgroup,
                              const char *path)
{
    struct live_task *moved = live_tasks_get(tasks, tid);
    TRY_ALLOC(moved && place_in_cgroup(tasks, moved, cgroup, path));
    for (size_t i = 0; i < tasks->by_tid.capacity; i++) {
        struct live_task *task = tasks->by_tid.slots[i].pointer;
        if (task && task->task.pid == tid)
            TRY_ALLOC(place_in_cgroup(tasks, task, cgroup, path));
    }
    return NULL;
}

void live_tasks_free(struct live_tasks *tasks)
{
    for (size_t i = 0; i < tasks->by_tid.capacity; i++)
        free(tasks->by_tid.slots[i].pointer);
    table_free(&tasks->by_tid);
    names_free(&tasks->names);
}
