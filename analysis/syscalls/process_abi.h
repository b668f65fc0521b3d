// Which ABI a process calls through. A 64-bit kernel does not mark the calls of a 32-bit program,
// so it is sought in the program, and again after each exec.
#pragma once

#include "analysis/syscalls/call.h"

/** What is known of the traced programs beside their events. */
struct program_source {
    void *context;
    /** The e_machine of what @task runs, or 0. @path is what it has just executed, or NULL. */
    uint16_t (*elf_machine)(void *context, const struct task *task, uint64_t time,
                            const char *path);
    /** Adds to @call what its arguments point at, as known by @time. May be NULL. */
    struct error *(*add_details)(void *context, struct call *call, uint64_t time);
};

struct process_abi {
    enum syscall_abi abi; // ABI_UNKNOWN at first
    bool was_sought;
};

/** Sets @process by the program that the task of @event runs. */
void process_abi_seek(struct process_abi *process, enum syscall_abi kernel,
                      const struct program_source *programs, const struct event *event);

/** The exec @call has succeeded, and its exit @event has @exit_number. */
void process_abi_take_exec(struct process_abi *process, enum syscall_abi kernel,
                           const struct program_source *programs, const struct event *event,
                           const struct call *call, int64_t exit_number);

/** Whether an exec that was entered in @abi can exit as @number, though that is not its own. */
bool exec_may_exit_as(enum syscall_abi abi, int64_t number);
