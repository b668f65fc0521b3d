// Turns recorded events, in time order, into the lines and the summary of `trace`. It is the same
// for a capture and for a live run.
//
// A call has one line, at its entry's time, unless another line comes before its exit. Then it has
// two, so that times never go back.
#pragma once

#include "analysis/syscalls/tracker.h"
#include "export/syscalls/syscall_lines.h"
#include "export/syscalls/syscall_summary.h"

/** What the user asks for. A zeroed one shows every line. */
struct view_choices {
    name_choice names;
    uint64_t least_duration_ns;
    bool only_failures;
    bool hides_calls;
    bool hides_lines;
    bool wants_summary;
    bool shows_samples;
};

/** Fill in the first four members, and call syscall_view_start(). Then it must not move. */
struct syscall_view {
    const struct view_choices *choices;
    struct syscall_printer printer;
    struct call_sites *sites; // may be NULL
    int32_t starting_tid;     // its calls are ours, not the user's, until an exec works. Or 0

    struct tracker *tracker; // also for the caller's news of tasks and descriptors
    struct call_summary summary;
    struct summary_losses losses;
    struct table treatments; // by attr
    bool has_origin;
    uint64_t calls_seen;
    uint64_t items_shown;
};

/** The view adds its own choice, formats and listener to @options. */
MUST_CHECK struct error *syscall_view_start(struct syscall_view *view,
                                            struct tracker_options options);

/** Takes an EVENT_RECORDED. */
MUST_CHECK struct error *syscall_view_take(struct syscall_view *view, const struct event *event);

/** Takes an EVENT_LOST, or a live gap. */
MUST_CHECK struct error *syscall_view_take_loss(struct syscall_view *view,
                                                const struct event *loss);

/** Writes the first halves of the calls that have been waiting since @time or before. */
void syscall_view_announce(struct syscall_view *view, uint64_t time);

/** Ends the calls that are left, and sorts the summary. */
MUST_CHECK struct error *syscall_view_finish(struct syscall_view *view);

void syscall_view_free(struct syscall_view *view);
