// The threads and processes that are making system calls now. Each is released when it ends.
#pragma once

#include "analysis/syscalls/descriptors.h"
#include "analysis/syscalls/interruption.h"
#include "analysis/syscalls/process_abi.h"

#include <sys/queue.h>

struct calling_process {
    int32_t pid;
    struct process_abi program;
    descriptor_set descriptors;
    size_t thread_count;
    bool has_lost_leader;
    LIST_ENTRY(calling_process) link;
};

struct calling_thread {
    int32_t tid;
    struct calling_process *process;
    struct call call; // the latest
    bool is_in_call;
    bool is_waiting;        // it is in the tracker's queue
    unsigned entry_sources; // the payload_source bits that have reported the call
    unsigned exit_sources;
    int64_t exit_number;
    struct interruption interruption;

    TAILQ_ENTRY(calling_thread) link;
    TAILQ_ENTRY(calling_thread) waiting_link;
};

TAILQ_HEAD(thread_queue, calling_thread);

/** It must not move. */
struct calling_tasks {
    struct thread_queue threads; // in the order in which they were met
    LIST_HEAD(, calling_process) processes;
    struct table threads_by_tid;
    struct table processes_by_pid;
};

void calling_tasks_init(struct calling_tasks *tasks);
void calling_tasks_free(struct calling_tasks *tasks);

static inline struct calling_thread *calling_tasks_find(const struct calling_tasks *tasks,
                                                        int32_t tid)
{
    return table_get(&tasks->threads_by_tid, (uint32_t)tid, 0);
}

/** Finds or adds it. NULL if there is no memory. */
struct calling_process *calling_tasks_process(struct calling_tasks *tasks, int32_t pid);

/** A thread that is not there yet. NULL if there is no memory. */
struct calling_thread *calling_tasks_add(struct calling_tasks *tasks, struct task_id task);

/** Releases the thread, if it is there, and its process if that has no other. */
void calling_tasks_release(struct calling_tasks *tasks, int32_t tid);

/** Gives @thread the leader's TID, which must be free, as an exec does. False if no memory. */
MUST_CHECK bool calling_tasks_make_leader(struct calling_tasks *tasks,
                                          struct calling_thread *thread);
