#include "base/text.h"
#include "cmd/command.h"
#include "cmd/live_run.h"
#include "cmd/record_file.h"
#include "live/instance.h"
#include "live/recorder.h"

#define DEFAULT_OUTPUT "events.data"

struct record_settings {
    VEC(const char *) events;
    const char *output_path;
    bool wants_cgroups;
    bool keeps_user_data;
    bool resets;
};

static struct error *add_event(void *target, const char *value)
{
    TRY_ALLOC(VEC_PUSH(&((struct record_settings *)target)->events, value));
    return NULL;
}

static const struct option_spec record_specs[] = {
    {'e', "event", "LIST", "tracepoints, as in sched:sched_switch or 'syscalls:*_openat'",
     CALLS(add_event)},
    {'o', "output", "FILE", "the perf.data file to write (default " DEFAULT_OUTPUT ")",
     SETS(record_settings, output_path)},
    {0, "all-cgroups", NULL, "record each sample's cgroup", SETS(record_settings, wants_cgroups)},
    {0, "write-data", NULL, "keep the bytes that sys_enter_write and its like carry",
     SETS(record_settings, keeps_user_data)},
    {0, "reset", NULL, "only remove the tracefs instances that killed runs left",
     SETS(record_settings, resets)},
};

static struct error *reset(const struct session *session)
{
    note_list notes = {0};
    struct error *error = instance_remove_abandoned(&notes);
    if (!error && notes.count == 0)
        notes_add(&notes, "no run has left a tracefs instance");
    if (!session->options.is_quiet)
        terminal_say_all(NULL, &notes);
    notes_free(&notes);
    return error;
}

static struct error *say_totals(const struct controller *controller,
                                const struct recorder *recorder, const char *path)
{
    note_list notes = {0};
    for (size_t i = 0; i < controller_cpu_count(controller); i++) {
        struct cpu_totals totals;
        TRY(controller_totals(controller, i, &totals));
        notes_add(&notes, "CPU %d: %s events, %s overruns, %s drops", totals.cpu,
                  GROUPED(totals.events), GROUPED(totals.overruns), GROUPED(totals.drops));
        terminal_say_all(NULL, &notes);
    }
    uint64_t count = recorder_sample_count(recorder);
    notes_add(&notes, "wrote %s sample%s to %s", GROUPED(count), plural_s(count), path);
    terminal_say_all(NULL, &notes);
    return NULL;
}

static struct error *checkpoint(void *recorder)
{
    return recorder_checkpoint(recorder);
}

static struct error *fill_file(struct live_run *run, struct recorder *recorder,
                               const struct record_file *file)
{
    TRY(recorder_start(recorder, file->stream, file->path));
    run->on_flushed = checkpoint;
    run->context = recorder;
    struct error *error = live_run_trace(run);
    // What came before a failure is still worth reading.
    return error_keep_first(error, recorder_finish(recorder));
}

static struct error *record(struct live_run *run, const struct record_settings *settings)
{
    struct recorder_options options = {
        .events = settings->events.items,
        .event_count = settings->events.count,
        .drain_period_ms = run->session->options.live.drain_period_ms,
        .keeps_user_data = settings->keeps_user_data,
    };
    AUTO(recorder_free) struct recorder *recorder = NULL;
    TRY(recorder_new(run->controller, &options, &recorder));
    const char *path = settings->output_path ? settings->output_path : DEFAULT_OUTPUT;
    struct record_file file = {0};
    struct error *error = record_file_open(&file, path);
    if (!error)
        error = fill_file(run, recorder, &file);
    if (!file.stream || ferror(file.stream) || run->child.cannot_run) {
        record_file_abandon(&file);
        return error;
    }
    TRY(error_keep_first(error, record_file_close(&file)));
    if (!run->session->options.is_quiet)
        TRY(say_totals(run->controller, recorder, path));
    return live_run_close(run);
}

static struct error *run_record(struct session *session, void *opaque_settings)
{
    const struct record_settings *settings = opaque_settings;
    if (settings->resets && (settings->events.count || live_run_is_asked_for(session)))
        return error_new(ERROR_USAGE, "--reset records nothing, so give it alone");
    if (settings->resets)
        return reset(session);
    if (settings->events.count == 0)
        return error_new(ERROR_USAGE, "record needs -e EVENT, such as -e sched:sched_switch");
    session->options.live.controller.wants_cgroups = settings->wants_cgroups;
    struct live_run run = {0};
    struct error *error = live_run_open(&run, session);
    if (!error)
        error = record(&run, settings);
    live_run_free(&run);
    return error;
}

static void free_settings(void *settings)
{
    VEC_FREE(&((struct record_settings *)settings)->events);
}

const struct command record_command = {
    .name = "record",
    .summary = "record tracepoints into a perf.data file, on perf's clock",
    .description =
        "Records tracepoints through a tracefs instance of its own: those of COMMAND and all that\n"
        "it starts, or with -p, -G or -a those of other tasks for as long as COMMAND runs.\n"
        "What COMMAND writes to the file $" MARKER_VARIABLE " is recorded too.\n"
        "Ctrl-C ends the recording, and SIGUSR1 makes the file whole as it is so far.\n",
    .examples = "  etmscope record -e 'raw_syscalls:*' -o events.data -- ./sorter\n"
                "  etmscope record -e 'sched:*' -G system.slice --buffer-size 16M -- sleep 5\n"
                "  etmscope script -i perf.data -i events.data\n",
    .shared_groups = OPTIONS_LIVE | OPTIONS_GENERAL,
    .own_options = OPTION_GROUP("Options", record_specs),
    .settings_size = sizeof(struct record_settings),
    .free_settings = free_settings,
    .operand_name = "[-- COMMAND]",
    .run = run_record,
};
