// What /proc says about the programs that a live `trace` follows: their ABIs and their open files.
#pragma once

#include "analysis/syscalls/tracker.h"

/** The processes that are traced at the start. */
struct running_tasks {
    const int32_t *pids; // none: all but our own
    size_t pid_count;
    const char *cgroup; // only those in it or below it; may be NULL
};

/** The e_machine of the file @path, which may be NULL, or else of what @pid runs now. Or 0. */
uint16_t running_elf_machine(int32_t pid, const char *path);

/** Tells @tracker of the descriptors that @tasks have open. */
MUST_CHECK struct error *running_tasks_name_descriptors(const struct running_tasks *tasks,
                                                        struct tracker *tracker);
