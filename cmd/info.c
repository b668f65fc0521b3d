#include "export/info.h"
#include "cmd/command.h"

static struct error *run_info(struct session *session)
{
    if (session->options.format == FORMAT_CSV)
        return error_new(ERROR_USAGE, "info has --format text and json, but not csv");
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    // The records are worth describing even if the trace cannot be decoded.
    const struct error *trace_error = session->capture->trace_error;
    TRY(session_open_timeline(session, (struct timeline_options){.skips_trace = trace_error != NULL,
                                                                 .skips_recorded = true}));
    TRY(timeline_drain(session->timeline));
    progress_bar_erase(&session->progress);

    struct checkup checkup = {0};
    struct error *error =
        checkup_make(&checkup, session->capture, session->timeline, session->options.engine);
    if (!error && session->options.format == FORMAT_JSON)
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
    .option_groups = OPTIONS_COMMON | OPTIONS_FORMAT,
    .run = run_info,
};
