// One run of a command that traces live: its controller, the command that it starts, and signals.
//
//   live_run_open(); controller_subscribe(run->controller, ...); live_run_trace();
//   finish the output; live_run_close(). And always live_run_free().
//
// The options are the session's: a command gets them with OPTIONS_LIVE. Its operands are the
// command to run, which is traced unless -p, -a or -G says what is; it then only sets how long.
#pragma once

#include "cmd/child.h"
#include "cmd/session.h"

/** Holds the path of the instance's trace_marker, in the command's environment. */
#define MARKER_VARIABLE "ETMSCOPE_TRACE_MARKER"

struct live_run {
    struct session *session;
    struct controller *controller;
    struct child child;    // `pid` is 0 if there is no command
    bool is_done;          // a consumer sets it to end the run
    bool outlasts_command; // the run goes on after the command has ended
    bool was_interrupted;
    bool child_was_interrupted; // by the terminal, along with us
    int signals;
    struct error *(*on_flushed)(void *context); // after SIGUSR1; may be NULL
    void *context;
};

/** Whether the command line names anything to trace live: a command, -p, -a or -G. */
bool live_run_is_asked_for(const struct session *session);

/** Makes the controller, and forks the command, which waits. */
MUST_CHECK struct error *live_run_open(struct live_run *run, struct session *session);

/**
 * Lets the command run, and drains until it ends (with none, until those of -p do), `is_done` is
 * set, or SIGINT, SIGTERM or SIGHUP comes. SIGUSR1 flushes. Then it stops the controller.
 */
MUST_CHECK struct error *live_run_trace(struct live_run *run);

/**
 * Warns of losses, and ends the command if it still runs. If it ended by itself and the session
 * has no other status, its status becomes the session's.
 */
MUST_CHECK struct error *live_run_close(struct live_run *run);

/** Accepts a zeroed run. The signals stay blocked, so that a late one cannot cut the output short.
 */
void live_run_free(struct live_run *run);
