#include "cmd/command.h"
#include "export/overview.h"
#include "export/report_table.h"

static struct error *write_report(struct session *session, const struct counts *counts,
                                  const struct report *report)
{
    const struct options *options = &session->options;
    const struct tally *tally = timeline_tally(session->timeline);
    if (options->format == FORMAT_JSON)
        report_write_json(report, tally, session->output);
    else if (options->format == FORMAT_CSV)
        report_write_csv(report, session->output);
    else if (report->totals.instructions && options->order.count)
        report_write_text(report, &session->style, session->output);
    else if (report->totals.instructions)
        return overview_write(&(struct overview){session->capture, counts, &options->filter, tally},
                              &session->style, session->output);
    return NULL;
}

static struct error *make_report(struct session *session, struct counts *counts,
                                 struct report *report)
{
    static const struct sort_order default_order = {{KEY_COMM, KEY_PID, KEY_TID, KEY_DSO, KEY_SYM},
                                                    5};
    const struct options *options = &session->options;
    const struct sort_order *order = options->order.count ? &options->order : &default_order;
    struct counts_options needs = report_needs(order, &options->filter);
    TRY(counts_gather(counts, session->timeline, &needs));
    TRY(report_build(report, counts, order, &options->filter));
    progress_bar_erase(&session->progress);
    TRY(write_report(session, counts, report));
    if (report->totals.instructions == 0)
        session->status = STATUS_NO_ANSWER;
    return session_close(session, report->totals.instructions > 0);
}

static struct error *run_report(struct session *session)
{
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    TRY(session_open_timeline(
        session, (struct timeline_options){.skips_recorded = true, .is_unordered = true}));
    struct counts counts = {0};
    struct report report = {0};
    struct error *error = make_report(session, &counts, &report);
    report_free(&report);
    counts_free(&counts);
    return error;
}

const struct command report_command = {
    .name = "report",
    .summary = "count instructions by thread, file or function",
    .description =
        "Counts every instruction that ran. By default it shows each thread with its top\n"
        "functions, and then what was lost; --sort makes a table. Of --itrace only T and Z\n"
        "matter here, since nothing is sampled.\n",
    .examples = "  etmscope report -i perf.data --symfs rootfs\n"
                "  etmscope report --sort tid,sym --comms worker\n"
                "  etmscope report --sort pid,dso --format json\n",
    .option_groups = OPTIONS_COMMON | OPTIONS_FILTERS | OPTIONS_REPORT | OPTIONS_FORMAT,
    .run = run_report,
};
