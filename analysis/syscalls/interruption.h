// Tells a call that the kernel enters again, after a signal, from a new one with the same number.
#pragma once

#include "analysis/syscalls/call.h"

/** A thread's latest interrupted call. A zeroed one stands for none. */
struct interruption {
    const struct syscall *syscall; // may be NULL
    uint64_t arguments[SYSCALL_ARGUMENTS];
    bool may_restart; // no handler is running
};

/** Whether @call, which the thread has just entered, is a restart. */
bool interruption_take_entry(struct interruption *interruption, const struct call *call);

void interruption_take_exit(struct interruption *interruption, const struct call *call);
