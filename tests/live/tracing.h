// For tests that trace for real. They trace only processes of their own.
#pragma once

#include <sys/types.h>

/** Skips the running test, and says why, unless tracepoints can be recorded here. */
void require_tracing(void);

/** How many tracefs instances bear the name of the process @pid. */
size_t count_instances_of(pid_t pid);

/** A process that makes system calls when told to. Give its orders with caller_call(). */
struct caller {
    pid_t pid;
    int orders;
};

struct caller caller_start(void);

/** Has it make the call @number @count times, on the CPU @cpu_choice among those it may use. */
void caller_call(const struct caller *caller, long number, long count, int cpu_choice);

void caller_stop(struct caller *caller);
