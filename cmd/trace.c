#include "cmd/trace.h"

#include "base/output_file.h"
#include "base/text.h"
#include "cmd/command.h"
#include "cmd/lists.h"
#include "cmd/live_run.h"

#include <math.h>

#define LONGEST_DURATION_MS 1e12

static struct trace_command_settings *settings_of(void *target)
{
    return target;
}

static struct error *add_names(void *target, const char *value)
{
    return name_choice_parse(&settings_of(target)->choices.names, value);
}

static struct error *set_duration(void *target, const char *value)
{
    char *end = NULL;
    double ms = strtod(value, &end);
    if (end == value || *end || !(ms >= 0 && ms <= LONGEST_DURATION_MS))
        return error_new(ERROR_USAGE, "--duration takes milliseconds, such as 0.5, not '%s'",
                         value);
    settings_of(target)->choices.least_duration_ns = (uint64_t)llround(ms * 1e6);
    return NULL;
}

static struct error *set_summary(void *target, const char *value)
{
    (void)value;
    struct view_choices *choices = &settings_of(target)->choices;
    choices->wants_summary = choices->hides_lines = true;
    return NULL;
}

static struct error *set_format(void *target, const char *value)
{
    static const char *const names[] = {"text", "json", NULL};
    return option_choose("--format", value, names, &settings_of(target)->format);
}

static struct error *set_size(const char *option, const char *value, size_t *size)
{
    uint64_t number = 0;
    TRY(option_number(option, value, 1, INT32_MAX, &number));
    *size = (size_t)number;
    return NULL;
}

static struct error *set_string_size(void *target, const char *value)
{
    return set_size("--string-size", value, &settings_of(target)->printer.arguments.string_limit);
}

static struct error *set_max_stack(void *target, const char *value)
{
    return set_size("--max-stack", value, &settings_of(target)->printer.max_frames);
}

static struct error *add_tids(void *target, const char *value)
{
    return parse_id_list("--tid", value, &settings_of(target)->filter.tids);
}

static struct error *add_cpus(void *target, const char *value)
{
    return parse_id_list("--cpu", value, &settings_of(target)->filter.cpus);
}

static struct error *add_comms(void *target, const char *value)
{
    return parse_name_list("--comms", value, &settings_of(target)->filter.comms);
}

#define SETTING(member) SETS(trace_command_settings, member)

static const struct option_spec trace_specs[] = {
    {'e', "event", "LIST", "only these calls and tracepoints; globs, and ! for all but",
     CALLS(add_names)},
    {0, "duration", "MS", "only calls that took at least this long", CALLS(set_duration)},
    {0, "failure", NULL, "only calls that failed", SETTING(choices.only_failures)},
    {0, "no-syscalls", NULL, "only the other events", SETTING(choices.hides_calls)},
    {0, "tid", "LIST", "only these threads", CALLS(add_tids)},
    {'c', "comms", "LIST", "only threads with these names", CALLS(add_comms)},
    {'C', "cpu", "LIST", "only calls entered on these CPUs, as in 0,2-3", CALLS(add_cpus)},
    {0, "time", "START,END", "only this time of a capture, in seconds", SETTING(time_ranges)},
    {'s', "summary", NULL, "each thread's counts and times, in place of the lines",
     CALLS(set_summary)},
    {'S', "with-summary", NULL, "the lines, and then the summary", SETTING(choices.wants_summary)},
    {0, "format", "NAME", "of --summary: text (default) or json", CALLS(set_format)},
    {0, "call-graph", NULL, "each call's stack and instructions, from CoreSight trace",
     SETTING(wants_call_graph)},
    {0, "max-stack", "N", "at most this many frames", CALLS(set_max_stack)},
    {0, "string-size", "N", "at most this many bytes of each string", CALLS(set_string_size)},
    {0, "write-data", NULL, "record and show the start of what write() is given",
     SETTING(printer.arguments.shows_written_data)},
    {0, "print-sample", NULL, "also a line for each sample", SETTING(choices.shows_samples)},
    {'T', "clock-time", NULL, "seconds of perf's clock, as `script --ns` has them",
     SETTING(printer.shows_clock_time)},
    {0, "no-bpf", NULL, "live, load no BPF program", SETTING(avoids_bpf)},
    {'o', "output", "FILE", "write there, not to standard output", SETTING(output_path)},
};

struct error *trace_end(const struct session *session,
                        const struct trace_command_settings *settings, struct syscall_view *view)
{
    struct output *output = view->printer.output;
    TRY(syscall_view_finish(view));
    if (settings->format == TRACE_JSON) {
        call_summary_write_json(&view->summary, &view->losses, output);
    } else if (settings->choices.wants_summary) {
        output_string(output, settings->choices.hides_lines ? "" : "\n");
        call_summary_write_text(&view->summary, &view->losses,
                                settings->output_path ? &(struct style){0} : &session->style,
                                output);
    }
    TRY(output_flush(output));
    note_list notes = {0};
    if (view->losses.malformed_events && !session->options.is_quiet)
        notes_add(&notes, "%s events have a malformed payload, so calls may be missing",
                  GROUPED(view->losses.malformed_events));
    terminal_say_all("warning", &notes);
    return NULL;
}

static struct error *check_settings(const struct session *session,
                                    const struct trace_command_settings *settings)
{
    const struct view_choices *choices = &settings->choices;
    if (settings->format == TRACE_JSON && !choices->hides_lines)
        return error_new(ERROR_USAGE, "--format json is for --summary; the lines are text only");
    if (choices->hides_lines && (choices->shows_samples || settings->wants_call_graph))
        return error_new(ERROR_USAGE, "--summary prints no lines for %s; use --with-summary",
                         choices->shows_samples ? "--print-sample" : "--call-graph");
    if (choices->hides_calls && choices->wants_summary)
        return error_new(ERROR_USAGE, "a summary is of system calls, so drop --no-syscalls");
    if (session->options.has_input &&
        (session->operands.count || session->options.live.controller.is_system_wide))
        return error_new(ERROR_USAGE, "-i reads a capture and %s traces live; give one of them",
                         session->operands.count ? "a command" : "-a");
    return NULL;
}

static struct error *trace_into(struct session *session,
                                const struct trace_command_settings *settings, bool is_live,
                                struct output *output)
{
    struct syscall_view view = {.choices = &settings->choices, .printer = settings->printer};
    view.printer.output = output;
    struct error *error =
        is_live ? trace_live(session, settings, &view) : trace_capture(session, settings, &view);
    syscall_view_free(&view);
    return error;
}

static struct error *run_trace(struct session *session, void *opaque_settings)
{
    struct trace_command_settings *settings = opaque_settings;
    TRY(check_settings(session, settings));
    session->options.filter = settings->filter;
    session->options.time_ranges = settings->time_ranges;
    settings->filter = (struct filter){0};
    bool is_live = !session->options.has_input && live_run_is_asked_for(session);
    const char *path = settings->output_path;
    if (!path)
        return trace_into(session, settings, is_live, session->output);
    if (!is_live && options_would_lose_input(&session->options, path))
        return error_new(ERROR_USAGE, "-o %s would replace the capture; name another file", path);
    AUTO(output_file_free) struct output_file *file = NULL;
    TRY(output_file_open(path, &file));
    struct output output = {.fd = file->fd, .name = file->name};
    TRY(trace_into(session, settings, is_live, &output));
    return output_file_commit(file);
}

static void free_settings(void *settings)
{
    name_choice_free(&settings_of(settings)->choices.names);
    filter_free(&settings_of(settings)->filter);
}

const struct command trace_command = {
    .name = "trace",
    .summary = "print system calls, from a capture or live",
    .description =
        "Prints each system call with its arguments, result and duration, and other tracepoints\n"
        "between them. It reads a capture that has raw_syscalls or syscalls events, or traces\n"
        "COMMAND, -p, -G or -a live. With -i, -p and -G choose among the capture's tasks.\n",
    .examples = "  etmscope trace -- ls /etc\n"
                "  etmscope trace -p 4242 -e 'open*,connect' --failure\n"
                "  etmscope trace -i perf.data --summary --format json\n"
                "  etmscope trace -i perf.data --call-graph --duration 5\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_LIVE,
    .own_options = OPTION_GROUP("Options", trace_specs),
    .settings_size = sizeof(struct trace_command_settings),
    .free_settings = free_settings,
    .operand_name = "[-- COMMAND]",
    .run = run_trace,
};
