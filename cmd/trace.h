// What the parts of `trace` share: its settings, and its two sources of events.
#pragma once

#include "cmd/session.h"
#include "export/syscalls/syscall_view.h"

enum trace_format {
    TRACE_TEXT,
    TRACE_JSON
};

struct trace_command_settings {
    struct view_choices choices;
    struct syscall_printer printer; // only what the options set
    struct filter filter;
    const char *time_ranges;
    const char *output_path;
    enum trace_format format;
    bool wants_call_graph;
    bool avoids_bpf;
};

/** Each starts and finishes @view, whose choices and printer are set, and calls trace_end(). */
MUST_CHECK struct error *trace_capture(struct session *session,
                                       const struct trace_command_settings *settings,
                                       struct syscall_view *view);
MUST_CHECK struct error *trace_live(struct session *session,
                                    const struct trace_command_settings *settings,
                                    struct syscall_view *view);

/** Finishes @view, writes its summary while the names in it last, and flushes. */
MUST_CHECK struct error *trace_end(const struct session *session,
                                   const struct trace_command_settings *settings,
                                   struct syscall_view *view);
