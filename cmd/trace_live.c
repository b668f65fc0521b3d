// `trace` on the running machine.
#include "base/text.h"
#include "cmd/live_run.h"
#include "cmd/trace.h"
#include "live/argument_probe.h"
#include "live/kernel_names.h"
#include "live/payload_care.h"
#include "live/running_programs.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define RAW_ENTRY "raw_syscalls:sys_enter"
#define RAW_EXIT "raw_syscalls:sys_exit"
#define LONGEST_TRACEFS_STRING "165"

struct live_trace {
    const struct trace_command_settings *settings;
    struct syscall_view *view;
    struct live_run run;
    enum syscall_abi abi;
    name_list events;
    struct argument_probe *probe; // may be NULL
    struct payload_care care;
    struct kernel_names kernel_names;
    bool has_seen_command;
    uint64_t latest_time;
    uint64_t time_of_last_drain;
};

static struct error *add_event(struct live_trace *trace, const char *name)
{
    char *copy = NULL;
    TRY_ALLOC(VEC_RESERVE(&trace->events, 1) && (copy = strdup(name)));
    trace->events.items[trace->events.count++] = copy;
    return NULL;
}

static bool wants_calls(const struct view_choices *choices)
{
    for (size_t i = 0; !choices->hides_calls && abi_call_name_at(i); i++) {
        if (name_choice_takes(&choices->names, abi_call_name_at(i)))
            return true;
    }
    VEC_FOR (pattern, &choices->names) {
        if (!pattern->is_negated && !name_pattern_is_for_tracepoints(pattern))
            return !choices->hides_calls; // a call by its number
    }
    return false;
}

/**
 * Whether the kernel's own event should bring the call's strings. It does for an exec even with
 * the probe, which cannot read a page that is not yet mapped, and has no second try after an exec.
 */
static bool needs_named_event(const struct live_trace *trace, const struct signature *signature)
{
    if (trace->probe || trace->view->choices->hides_lines)
        return signature->role == ROLE_EXECS;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        enum argument_type type = signature->parameters[i].type;
        if (argument_is_text(type) ||
            (type == ARG_WRITTEN_DATA && trace->view->printer.arguments.shows_written_data))
            return signature->role == ROLE_OPENS ||
                   name_choice_takes(&trace->view->choices->names, signature->name);
    }
    return false;
}

static struct error *add_named_events(struct live_trace *trace)
{
    static const char *const prefixes[] = {"", "new"}; // as in sys_enter_newstat
    const char *name;
    for (size_t i = 0; (name = abi_call_name_at(i)); i++) {
        const struct signature *signature = signature_find(trace->abi, name);
        if (!signature || !needs_named_event(trace, signature))
            continue;
        for (size_t j = 0; j < ARRAY_SIZE(prefixes); j++) {
            char event[128];
            snprintf(event, sizeof(event), "syscalls:sys_enter_%s%s", prefixes[j], name);
            if (controller_has_event(trace->run.controller, event))
                TRY(add_event(trace, event));
        }
    }
    return NULL;
}

static struct running_tasks traced_tasks(const struct live_trace *trace)
{
    const struct live_options *live = &trace->run.session->options.live;
    struct running_tasks tasks = {live->pids, live->pid_count,
                                  controller_kept_cgroup(trace->run.controller)};
    if (!live->pid_count && !live->controller.is_system_wide && !live->controller.cgroup)
        tasks = (struct running_tasks){&trace->run.child.pid, 1, NULL};
    return tasks;
}

static struct error *start_probe(struct live_trace *trace)
{
    const struct live_options *live = &trace->run.session->options.live;
    const struct argument_style *style = &trace->view->printer.arguments;
    size_t data_bytes = style->string_limit ? style->string_limit : WRITTEN_DATA_DEFAULT_BYTES;
    struct argument_probe_options options = {
        .abi = trace->abi,
        .tasks = traced_tasks(trace),
        .buffer_bytes = live->controller.buffer_bytes,
        .written_data_bytes = style->shows_written_data ? data_bytes : 0,
    };
    return argument_probe_new(&options, &trace->probe);
}

/** From the probe if it can be had, and otherwise from the events of a kernel that has them. */
static struct error *seek_strings(struct live_trace *trace)
{
    AUTO(error_free)
    struct error *no_probe = trace->settings->avoids_bpf ? NULL : start_probe(trace);
    AUTO(error_free)
    struct error *no_strings =
        controller_set(trace->run.controller, "syscall_user_buf_size", LONGEST_TRACEFS_STRING);
    note_list notes = {0};
    if (no_probe && !trace->run.session->options.is_quiet)
        notes_add(&notes, "%s will show as pointers: %s",
                  no_strings ? "file names and socket addresses" : "socket addresses",
                  no_probe->message);
    terminal_say_all("warning", &notes);
    return no_strings ? NULL : add_named_events(trace);
}

static struct error *choose_events(struct live_trace *trace)
{
    const struct view_choices *choices = trace->view->choices;
    VEC_FOR (pattern, &choices->names) {
        if (!pattern->is_negated && name_pattern_is_for_tracepoints(pattern))
            TRY(add_event(trace, pattern->glob));
    }
    if (!wants_calls(choices))
        return trace->events.count
                   ? NULL
                   : error_new(ERROR_USAGE, "no system call is left to trace; name "
                                            "a tracepoint, as in -e sched:sched_switch");
    if (!controller_has_event(trace->run.controller, RAW_ENTRY))
        return error_new(ERROR_UNSUPPORTED, "this kernel has no raw_syscalls events; it needs "
                                            "CONFIG_HAVE_SYSCALL_TRACEPOINTS");
    TRY(add_event(trace, RAW_ENTRY));
    TRY(add_event(trace, RAW_EXIT));
    // A summary needs only the names of the programs, which tell their ABIs.
    return choices->hides_lines ? add_named_events(trace) : seek_strings(trace);
}

static uint16_t elf_machine(void *context, const struct task *task, uint64_t time, const char *path)
{
    struct live_trace *trace = context;
    (void)time;
    // Until its exec the command is a copy of us, whatever /proc says of it by now.
    if (task->tid == trace->view->starting_tid && !trace->has_seen_command) {
        trace->has_seen_command = true;
        return running_elf_machine(getpid(), NULL);
    }
    return running_elf_machine(task->pid, path);
}

static struct error *add_details(void *context, struct call *call, uint64_t time)
{
    return argument_probe_add_details(((struct live_trace *)context)->probe, call, time);
}

/** A glob such as syscalls:* takes in events that carry the data of write(). */
static struct error *take_sample(struct live_trace *trace, const struct event *event)
{
    struct recorded_sample sample = *event->recorded;
    TRY(payload_care_apply(&trace->care, sample.attr, &sample.fields.raw));
    struct event cleaned = *event;
    cleaned.recorded = &sample;
    return syscall_view_take(trace->view, &cleaned);
}

static struct error *on_event(void *context, const struct event *event)
{
    struct live_trace *trace = context;
    trace->latest_time = event->time;
    if (event->kind == EVENT_RECORDED)
        return take_sample(trace, event);
    if (trace->probe)
        argument_probe_skip_to(trace->probe, event->end_time);
    return syscall_view_take_loss(trace->view, event);
}

static struct error *on_task_change(void *context, const struct task_change *change)
{
    struct tracker *tracker = ((struct live_trace *)context)->view->tracker;
    if (change->kind == TASK_FORKED)
        return tracker_take_fork(tracker, change->parent.pid, change->task.pid);
    return change->kind == TASK_EXITED ? tracker_take_thread_end(tracker, change->task.tid) : NULL;
}

/** A call that has waited from one drain to the next may wait for long, so it is shown now. */
static struct error *on_drained(void *context)
{
    struct live_trace *trace = context;
    syscall_view_announce(trace->view, trace->time_of_last_drain);
    trace->time_of_last_drain = trace->latest_time;
    return output_flush(trace->view->printer.output);
}

static struct error *subscribe(struct live_trace *trace)
{
    struct session *session = trace->run.session;
    struct consumer_options options = {
        .events = (const char *const *)trace->events.items,
        .event_count = trace->events.count,
        .wants_markers = true,
        .drain_period_ms = session->options.live.drain_period_ms,
        .on_event = on_event,
        .on_task_change = on_task_change,
        .on_drained = on_drained,
        .context = trace,
    };
    struct consumer *consumer = NULL;
    TRY(controller_subscribe(trace->run.controller, &options, &consumer));
    struct syscall_printer *printer = &trace->view->printer;
    printer->formats = consumer_formats(consumer);
    TRY(payload_care_init(&trace->care, consumer, printer->arguments.shows_written_data));
    TRY(tracepoint_formats_set_namer(printer->formats, kernel_names_find, &trace->kernel_names));
    return syscall_view_start(
        trace->view, (struct tracker_options){
                         .abi = trace->abi,
                         .filter = &session->options.filter,
                         .programs = {trace, elf_machine, trace->probe ? add_details : NULL},
                     });
}

static void warn_of_lost_details(const struct live_trace *trace)
{
    uint64_t count = trace->probe ? argument_probe_lost_count(trace->probe) : 0;
    note_list notes = {0};
    if (count && !trace->run.session->options.is_quiet)
        notes_add(&notes,
                  "lost %s names or addresses, which show as pointers; try a larger "
                  "--buffer-size",
                  GROUPED(count));
    terminal_say_all("warning", &notes);
}

static struct error *run(struct live_trace *trace, struct session *session)
{
    const struct trace_command_settings *settings = trace->settings;
    if (settings->wants_call_graph || settings->time_ranges)
        return error_new(ERROR_USAGE, "%s is for a capture (-i), not for a live run",
                         settings->wants_call_graph ? "--call-graph" : "--time");
    TRY(name_choice_check(&settings->choices.names, NULL, 0));
    struct utsname system;
    trace->abi = abi_of_arch(uname(&system) == 0 ? system.machine : NULL);

    TRY(live_run_open(&trace->run, session));
    trace->view->starting_tid = trace->run.child.pid;
    TRY(choose_events(trace));
    TRY(subscribe(trace));
    // Only now, so that a descriptor that changes meanwhile is put right by its events.
    struct running_tasks tasks = traced_tasks(trace);
    if (!settings->choices.hides_lines)
        TRY(running_tasks_name_descriptors(&tasks, trace->view->tracker));
    TRY(live_run_trace(&trace->run));
    TRY(trace_end(session, settings, trace->view));
    warn_of_lost_details(trace);
    return live_run_close(&trace->run);
}

struct error *trace_live(struct session *session, const struct trace_command_settings *settings,
                         struct syscall_view *view)
{
    struct live_trace trace = {.settings = settings, .view = view};
    struct error *error = run(&trace, session);
    argument_probe_free(trace.probe);
    live_run_free(&trace.run);
    name_list_free(&trace.events);
    payload_care_free(&trace.care);
    kernel_names_free(&trace.kernel_names);
    return error;
}
