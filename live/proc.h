// What /proc and the cgroup file system say about the tasks that run now.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <limits.h>

enum {
    PROC_COMM_SIZE = 64
};

struct proc_task {
    int32_t pid;
    char comm[PROC_COMM_SIZE];
};

typedef VEC(int32_t) id_list;

/** Copies what follows @key on the first line of a thread's @file that starts with it. */
bool proc_read_line(int32_t tid, const char *file, const char *key, char *value, size_t size);

/** False if there is no such thread. */
bool proc_read_task(int32_t tid, struct proc_task *task);

bool proc_has_ended(int32_t pid);

/** These append to @ids, and are false only if there is no memory. */
MUST_CHECK bool proc_list_processes(id_list *ids);
MUST_CHECK bool proc_list_threads(int32_t pid, id_list *ids);

/** Whether our PIDs are the kernel's, which are the only ones that tracefs knows. */
bool proc_has_kernel_pids(void);

/** The path of a thread's cgroup in the version 2 hierarchy. False if it is not known. */
bool proc_read_cgroup(int32_t tid, char path[PATH_MAX]);

/** Where that hierarchy is mounted. */
MUST_CHECK struct error *proc_find_cgroup_mount(char mount[PATH_MAX]);

/** The ID that the kernel and perf have for a cgroup, or 0 if there is no such cgroup. */
uint64_t proc_cgroup_id(const char *mount, const char *path);
