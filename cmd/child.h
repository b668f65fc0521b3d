// A command that is forked at once but runs only when told, so that tracing can start in between.
#pragma once

#include "base/error.h"

#include <signal.h>

/** A zeroed one stands for no command. */
struct child {
    pid_t pid;
    const char *name;
    int gate;        // it waits on the other end, and sends the errno of a failed exec back
    bool cannot_run; // its exec failed
    bool has_ended;
    int status; // as a shell has it: 128 and more for a signal
};

/** @words end in NULL. The command gets @signal_mask, and @variable set to @value. */
MUST_CHECK struct error *child_fork(struct child *child, char *const words[],
                                    const sigset_t *signal_mask, const char *variable,
                                    const char *value);

MUST_CHECK struct error *child_release(struct child *child);

/** Whether it has ended. Does not wait. */
bool child_poll(struct child *child);

/** Kills it if it still runs. */
void child_free(struct child *child);
