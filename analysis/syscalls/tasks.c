#include "analysis/syscalls/tasks.h"

void calling_tasks_init(struct calling_tasks *tasks)
{
    *tasks = (struct calling_tasks){0};
    TAILQ_INIT(&tasks->threads);
    LIST_INIT(&tasks->processes);
}

static void thread_free(struct calling_thread *thread)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        VEC_FREE(&thread->call.details[i]);
    VEC_FREE(&thread->call.chain);
    free(thread);
}

static void process_free(struct calling_process *process)
{
    descriptors_free(&process->descriptors);
    free(process);
}

void calling_tasks_free(struct calling_tasks *tasks)
{
    for (struct calling_thread *next = TAILQ_FIRST(&tasks->threads), *at; (at = next);) {
        next = TAILQ_NEXT(at, link);
        thread_free(at);
    }
    for (struct calling_process *next = LIST_FIRST(&tasks->processes), *at; (at = next);) {
        next = LIST_NEXT(at, link);
        process_free(at);
    }
    table_free(&tasks->threads_by_tid);
    table_free(&tasks->processes_by_pid);
}

struct calling_process *calling_tasks_process(struct calling_tasks *tasks, int32_t pid)
{
    struct calling_process *process = table_get(&tasks->processes_by_pid, (uint32_t)pid, 0);
    if (process)
        return process;
    process = calloc(1, sizeof(*process));
    if (!process || !table_put(&tasks->processes_by_pid, (uint32_t)pid, 0, process)) {
        free(process);
        return NULL;
    }
    process->pid = pid;
    process->program.abi = ABI_UNKNOWN;
    LIST_INSERT_HEAD(&tasks->processes, process, link);
    return process;
}

struct calling_thread *calling_tasks_add(struct calling_tasks *tasks, struct task_id task)
{
    struct calling_process *process = calling_tasks_process(tasks, task.pid);
    struct calling_thread *thread = process ? calloc(1, sizeof(*thread)) : NULL;
    if (!thread || !table_put(&tasks->threads_by_tid, (uint32_t)task.tid, 0, thread)) {
        free(thread);
        return NULL;
    }
    thread->tid = task.tid;
    thread->process = process;
    process->thread_count++;
    TAILQ_INSERT_TAIL(&tasks->threads, thread, link);
    return thread;
}

void calling_tasks_release(struct calling_tasks *tasks, int32_t tid)
{
    struct calling_process *led = table_get(&tasks->processes_by_pid, (uint32_t)tid, 0);
    if (led)
        led->has_lost_leader = true;

    struct calling_thread *thread = calling_tasks_find(tasks, tid);
    struct calling_process *other = NULL;
    if (thread) {
        thread->process->thread_count--;
        other = thread->process != led ? thread->process : NULL;
        table_remove(&tasks->threads_by_tid, (uint32_t)tid, 0);
        TAILQ_REMOVE(&tasks->threads, thread, link);
        thread_free(thread);
    }
    // There are two if a fork made ready for a process, and the child turned out to be a thread.
    struct calling_process *const processes[] = {led, other};
    for (size_t i = 0; i < ARRAY_SIZE(processes); i++) {
        struct calling_process *process = processes[i];
        if (process && process->has_lost_leader && !process->thread_count) {
            table_remove(&tasks->processes_by_pid, (uint32_t)process->pid, 0);
            LIST_REMOVE(process, link);
            process_free(process);
        }
    }
}

bool calling_tasks_make_leader(struct calling_tasks *tasks, struct calling_thread *thread)
{
    table_remove(&tasks->threads_by_tid, (uint32_t)thread->tid, 0);
    thread->tid = thread->process->pid;
    thread->process->has_lost_leader = false;
    return table_put(&tasks->threads_by_tid, (uint32_t)thread->tid, 0, thread);
}
