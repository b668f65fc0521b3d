// The lines of `trace`: system calls, and the events between them.
#pragma once

#include "analysis/syscalls/sites.h"
#include "export/syscalls/syscall_arguments.h"
#include "tracepoint/formats.h"

struct syscall_printer {
    struct output *output;
    struct argument_style arguments;
    bool shows_clock_time; // seconds of perf's clock, not milliseconds since `origin`
    uint64_t origin;
    size_t max_frames;                  // 0: any
    bool lacks_exits;                   // none were recorded, so a call without one is no news
    struct tracepoint_formats *formats; // these three may be NULL
    const struct machine *machine;
    const struct call_sites *sites;
};

/** A call that has ended. If it was announced, or its entry was not seen, only its second half. */
void syscall_printer_write_call(const struct syscall_printer *printer, const struct call *call);

/** The first half of a call that is still waiting. */
void syscall_printer_announce(const struct syscall_printer *printer, const struct call *call);

/** A tracepoint or a bpf-output event. */
void syscall_printer_write_event(const struct syscall_printer *printer, const struct event *event,
                                 bool is_malformed);

/** Where a sample came from, and what it is. */
void syscall_printer_write_sample(const struct syscall_printer *printer, const struct event *event);

void syscall_printer_write_loss(const struct syscall_printer *printer, const struct event *loss);

/** The time that stands at the start of the line of a call that has ended. */
static inline uint64_t call_line_time(const struct call *call)
{
    return call->is_announced ? call->exit_time : call->entry_time;
}
