#include "cmd/export.h"
#include "export/views/html.h"

enum {
    DEFAULT_MAX_FRAMES = 256
};

static struct error *write_html(void *report, struct output *output)
{
    return html_report_write(report, output);
}

struct error *export_html(struct session *session, const struct export_settings *settings)
{
    TRY(session_refuse_counts_file(session, "--format html"));
    TRY(session_open_timeline(session, (struct timeline_options){.skips_recorded = true}));
    struct html_report report = {
        .capture = session->capture,
        .filter = &session->options.filter,
        .engine = session->options.engine,
        .max_frames = settings->max_stack ? (size_t)settings->max_stack : DEFAULT_MAX_FRAMES,
    };
    struct error *error = html_report_gather(&report, session->timeline);
    uint64_t instructions = report.trees.instructions;
    if (!error && instructions)
        error = export_write_file(settings->output_path, write_html, &report);
    progress_bar_erase(&session->progress);
    if (!error && !session->options.is_quiet)
        terminal_say_all("warning", &report.hot.notes);
    html_report_free(&report);
    return error ? error : export_finish(session, instructions);
}
