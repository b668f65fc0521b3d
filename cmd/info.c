#include "export/reports/info.h"
#include "cmd/command.h"
#include "cmd/member_names.h"
#include "export/reports/counts_info.h"

enum info_format {
    INFO_TEXT,
    INFO_JSON
};

struct info_settings {
    enum info_format format;
};

static struct error *set_format(void *target, const char *value)
{
    static const char *const names[] = {"text", "json", NULL};
    return option_choose("--format", value, names, &((struct info_settings *)target)->format);
}

static const struct option_spec info_specs[] = {
    {0, "format", "NAME", "text (default) or json", CALLS(set_format)},
};

static struct error *describe_counts_file(struct session *session, enum info_format format)
{
    struct counts_options needs = {
        .filter = &session->options.filter, .merges_threads = true, .by_run = true};
    struct counts counts = {0};
    struct error *error = session_gather_counts(session, &needs, &counts);
    if (!error && format == INFO_JSON)
        counts_info_write_json(session->saved, &counts, session->output);
    else if (!error)
        counts_info_write_text(session->saved, &counts, &session->style, session->output);
    counts_free(&counts);
    return error ? error : session_close_briefly(session);
}

static struct error *run_info(struct session *session, void *opaque_settings)
{
    const struct info_settings *settings = opaque_settings;
    TRY(session_open_input(session));
    session_warn_of_capture(session);
    if (session->saved)
        return describe_counts_file(session, settings->format);
    // The records are worth describing even if the trace cannot be decoded.
    const struct error *trace_error = session->capture->trace_error;
    TRY(session_open_timeline(session, (struct timeline_options){.skips_trace = trace_error != NULL,
                                                                 .skips_recorded = true}));
    TRY(timeline_drain(session->timeline));
    progress_bar_erase(&session->progress);

    struct checkup checkup = {0};
    struct error *error =
        checkup_make(&checkup, session->capture, session->timeline, session->options.engine);
    VEC_FOR (note, &checkup.advice)
        member_names_apply(note);
    if (!error && settings->format == INFO_JSON)
        info_write_json(&checkup, session->output);
    else if (!error)
        info_write_text(&checkup, &session->style, session->output);
    checkup_free(&checkup);
    TRY(error);
    TRY(session_close_briefly(session));
    return trace_error ? error_new(trace_error->code, "%s", trace_error->message) : NULL;
}

const struct command info_command = {
    .name = "info",
    .summary = "say what was recorded, what decoded, what was lost and how to mend it",
    .description =
        "Decodes the whole capture and describes it: the recording, each CPU's trace, the\n"
        "kind of time, the gaps by reason, the missing files, and what would mend them.\n",
    .examples = "  etmscope info -i perf.data --buildid-dir archive\n"
                "  etmscope info --format json\n",
    .shared_groups = OPTIONS_COMMON,
    .own_options = OPTION_GROUP("Options", info_specs),
    .settings_size = sizeof(struct info_settings),
    .run = run_info,
};
