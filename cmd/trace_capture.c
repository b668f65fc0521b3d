// `trace` on a capture.
#include "analysis/advice/diagnosis.h"
#include "analysis/syscalls/capture_calls.h"
#include "analysis/syscalls/payloads.h"
#include "base/text.h"
#include "cmd/lists.h"
#include "cmd/trace.h"

#define HOW_TO_RECORD "`perf record -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit`"

struct capture_trace {
    struct session *session;
    const struct trace_command_settings *settings;
    struct syscall_view *view;
    struct task_marks marks;
    struct call_sites sites;
    VEC(const char *) event_names;
    bool has_closes;
};

/** Live, -p and -G say what to trace. In a capture they are filters. */
static struct error *filter_by_live_options(struct options *options)
{
    for (size_t i = 0; i < options->live.pid_count; i++) {
        uint64_t pid = (uint64_t)options->live.pids[i];
        TRY_ALLOC(VEC_PUSH(&options->filter.pids, (struct interval){pid, pid}));
    }
    const char *cgroups = options->live.controller.cgroup;
    return cgroups ? parse_name_list("--cgroup", cgroups, &options->filter.cgroups) : NULL;
}

static struct error *survey_events(struct capture_trace *trace)
{
    const struct capture *capture = trace->session->capture;
    if (!capture->file)
        return error_new(ERROR_USAGE, "%s has no tracepoints; record with " HOW_TO_RECORD,
                         capture->name);
    TRY_ALLOC(VEC_RESERVE(&trace->event_names, 1));
    bool has_exits = false;
    VEC_FOR (attr, &capture->attrs) {
        TRY_ALLOC(VEC_PUSH(&trace->event_names, (*attr)->name));
        has_exits |= event_name_reports_exits((*attr)->name);
        trace->has_closes |= event_name_reports_closes((*attr)->name);
    }
    trace->view->printer.lacks_exits = !has_exits;
    if (!capture->is_timed)
        return error_new(ERROR_UNSUPPORTED,
                         "%s has no times, so its calls have no order; record with `perf record "
                         "-T -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit`",
                         capture->name);
    return name_choice_check(&trace->settings->choices.names, trace->event_names.items,
                             trace->event_names.count);
}

static struct error *open_timeline(struct capture_trace *trace)
{
    struct session *session = trace->session;
    const struct capture *capture = session->capture;
    bool wants_trace = trace->settings->wants_call_graph;
    if (wants_trace && !capture->trace_bytes && !capture->trace_error)
        return error_new(ERROR_USAGE,
                         "--call-graph: %s has no CoreSight trace; add `-e cs_etm//u` to `perf "
                         "record`. The chains of `perf record -g` are shown without this option",
                         capture->name);
    struct timeline_options wanted = {
        .skips_trace = !wants_trace,
        .wants_losses = true,
        .skips_recorded_maps = true,
    };
    TRY(session_open_timeline(session, wanted));
    const struct clock *clock = timeline_clock(session->timeline);
    if (wants_trace && clock->kind != TIME_EXACT)
        return error_new(ERROR_UNSUPPORTED,
                         "--call-graph needs the trace and the calls on one clock, but %s. If the "
                         "timestamps are the virtual counter's, say so with --itrace=T",
                         clock->shortfall ? clock->shortfall : "the trace has no exact times");
    trace->view->sites = wants_trace ? &trace->sites : NULL;
    return NULL;
}

static struct error *take_marks(struct capture_trace *trace, uint64_t time)
{
    struct tracker *tracker = trace->view->tracker;
    for (const struct task_mark *mark; (mark = task_marks_next(&trace->marks, time));) {
        if (mark->type == RECORD_FORK)
            TRY(tracker_take_fork(tracker, mark->parent_pid, mark->task.pid));
        else
            TRY(tracker_take_thread_end(tracker, mark->task.tid));
    }
    return NULL;
}

static struct error *take_event(void *context, const struct event *event)
{
    struct capture_trace *trace = context;
    if (!event_is_from_record(event))
        return trace->view->sites ? call_sites_take(&trace->sites, event) : NULL;
    if (unlikely(trace->view->printer.output->failure))
        return output_flush(trace->view->printer.output);
    TRY(take_marks(trace, event->time));
    if (event->kind == EVENT_LOST)
        return syscall_view_take_loss(trace->view, event);
    return syscall_view_take(trace->view, event);
}

static bool lacks_formats(const struct capture *capture)
{
    VEC_FOR (attr, &capture->attrs) {
        if ((*attr)->type == ATTR_TYPE_TRACEPOINT)
            return !capture->formats;
    }
    return false;
}

static void say_what_is_missing(const struct capture_trace *trace, enum syscall_abi abi)
{
    const struct session *session = trace->session;
    const struct capture *capture = session->capture;
    const struct syscall_view *view = trace->view;
    note_list notes = {0};
    if (!session->options.is_quiet) {
        diagnose_losses(capture, timeline_tally(session->timeline), &notes);
        if (abi == ABI_UNKNOWN && view->calls_seen)
            notes_add(&notes,
                      "calls go by number: names are known for arm64, arm and x86, and the "
                      "capture's architecture is %s",
                      capture->facts.arch ? capture->facts.arch : "not recorded");
        terminal_say_all("warning", &notes);
    }
    bool lacks_calls = !view->calls_seen && !view->choices->hides_calls;
    if (lacks_calls && lacks_formats(capture))
        notes_add(&notes,
                  "%s has tracepoints but not their formats, which perf writes as it ends, so no "
                  "system call can be read; record again, and end it with Ctrl-C",
                  capture->name);
    else if (lacks_calls)
        notes_add(&notes, "%s has no system calls; record with " HOW_TO_RECORD, capture->name);
    else if (!view->items_shown)
        notes_add(&notes, "nothing is left to show; the capture has %s system call%s",
                  GROUPED(view->calls_seen), plural_s(view->calls_seen));
    terminal_say_all(NULL, &notes);
}

static struct error *run(struct capture_trace *trace)
{
    struct session *session = trace->session;
    struct syscall_view *view = trace->view;
    if (trace->settings->avoids_bpf)
        return error_new(ERROR_USAGE, "--no-bpf is for a live run, not for a capture");
    TRY(live_options_refuse_buffering(&session->options.live));
    TRY(filter_by_live_options(&session->options));
    session->options.capture.on_record = task_marks_observe;
    session->options.capture.record_context = &trace->marks;
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    task_marks_sort(&trace->marks);
    TRY(survey_events(trace));
    TRY(open_timeline(trace));

    struct capture *capture = session->capture;
    enum syscall_abi abi = abi_of_arch(capture->facts.arch);
    view->printer.formats = capture->formats;
    view->printer.machine = capture->machine;
    view->losses.is_cut_off = capture->file->is_cut_off;
    TRY(syscall_view_start(view, (struct tracker_options){
                                     .abi = abi,
                                     .filter = &session->options.filter,
                                     .lacks_closes = !trace->has_closes,
                                     .programs = {capture, mapped_elf_machine, NULL},
                                 }));
    TRY(timeline_visit(session->timeline, take_event, trace));
    TRY(take_marks(trace, TIME_NEVER));
    progress_bar_erase(&session->progress);
    TRY(trace_end(session, trace->settings, view));
    say_what_is_missing(trace, abi);
    return session_close_briefly(session);
}

struct error *trace_capture(struct session *session, const struct trace_command_settings *settings,
                            struct syscall_view *view)
{
    struct capture_trace trace = {.session = session, .settings = settings, .view = view};
    struct error *error = run(&trace);
    call_sites_free(&trace.sites);
    VEC_FREE(&trace.marks.marks);
    VEC_FREE(&trace.event_names);
    return error;
}
