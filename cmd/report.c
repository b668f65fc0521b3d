#include "cmd/report.h"

#include "cmd/cgroup_options.h"
#include "export/reports/overview.h"
#include "export/reports/report_table.h"

static struct error *set_sort(void *target, const char *value)
{
    struct report_settings *settings = target;
    settings->order.count = 0;
    return sort_order_parse(&settings->order, value);
}

static struct error *set_format(void *target, const char *value)
{
    static const char *const names[] = {"text", "csv", "json", NULL};
    return option_choose("--format", value, names, &((struct report_settings *)target)->format);
}

static struct error *set_percent_limit(void *target, const char *value)
{
    return option_percent("--percent-limit", value,
                          &((struct report_settings *)target)->least_percent);
}

static struct error *unset_children(void *target, const char *value)
{
    (void)value;
    ((struct report_settings *)target)->wants_children = false;
    return NULL;
}

static const struct option_spec report_specs[] = {
    {'s', "sort", "KEYS", "group by comm, pid, tid, cpu, dso, sym, srcline, cgroup",
     CALLS(set_sort)},
    {0, "format", "NAME", "text (default), csv or json", CALLS(set_format)},
    {0, "children", NULL, "inclusive counts, with callers and callees",
     SETS(report_settings, wants_children)},
    {0, "no-children", NULL, "each function's own counts (the default)", CALLS(unset_children)},
    {0, "calls", "SYMBOL", "what each call of a function cost, and the slowest",
     SETS(report_settings, called_function)},
    {0, "baseline", "FILE", "the change since a capture, archive or JSON report",
     SETS(report_settings, baseline_path)},
    {0, "percent-limit", "PERCENT", "leave out rows with a smaller share",
     CALLS(set_percent_limit)},
    {0, "stdio", NULL, "accepted, as perf has it, and ignored", CALLS(option_ignore)},
};

static struct error *write_report(struct session *session, const struct report_settings *settings,
                                  const struct counts *counts, const struct report *report,
                                  const struct vcpus *vcpus)
{
    const struct options *options = &session->options;
    const struct tally *tally = session_tally(session);
    if (settings->format == REPORT_JSON)
        report_write_json(report, session->capture, tally, &options->filter, vcpus,
                          session->output);
    else if (settings->format == REPORT_CSV)
        report_write_csv(report, session->output);
    else if (report->totals.instructions && settings->order.count)
        report_write_text(report, &session->style, session->output);
    else if (report->totals.instructions)
        return overview_write(&(struct overview){session->capture, counts, report, &options->filter,
                                                 tally, settings->least_percent, vcpus},
                              &session->style, session->output);
    return NULL;
}

static struct error *make_report(struct session *session, const struct report_settings *settings,
                                 struct counts *counts, struct report *report, struct vcpus *vcpus)
{
    static const struct sort_order default_order = {{KEY_COMM, KEY_PID, KEY_TID, KEY_DSO, KEY_SYM},
                                                    5};
    static const struct sort_order default_saved_order = {{KEY_COMM, KEY_DSO, KEY_SYM}, 3};
    const struct options *options = &session->options;
    const struct sort_order *order = &settings->order;
    if (order->count == 0)
        order = session->saved ? &default_saved_order : &default_order;
    struct counts_options needs = report_needs(order, &options->filter);
    session->takes_shortcuts = true;
    TRY(session_gather_counts(session, &needs, counts));
    if (settings->order.count == 0 && settings->format == REPORT_TEXT) {
        TRY(overview_rank(report, session->capture, counts, &options->filter));
    } else {
        TRY(report_build(report, counts, order, &options->filter));
        report_limit(report, settings->least_percent);
    }
    TRY(vcpus_gather(vcpus, session->capture));
    TRY(write_report(session, settings, counts, report, vcpus));
    TRY(output_flush(session->output));
    if (!options->is_quiet)
        terminal_say_all("warning", &report->notes);
    if (report->totals.instructions == 0)
        session->status = STATUS_NO_ANSWER;
    return session_close(session, report->totals.instructions > 0);
}

/** The first option that a counts file cannot serve, or NULL. */
static const char *option_needing_capture(const struct report_settings *settings)
{
    if (settings->called_function)
        return "--calls";
    if (settings->wants_children)
        return "--children";
    if (sort_order_has(&settings->order, KEY_PID))
        return "--sort pid";
    if (sort_order_has(&settings->order, KEY_TID))
        return "--sort tid";
    return sort_order_has(&settings->order, KEY_CPU) ? "--sort cpu" : NULL;
}

static struct error *run_report(struct session *session, void *opaque_settings)
{
    const struct report_settings *settings = opaque_settings;
    if (settings->called_function && (settings->wants_children || settings->order.count))
        return error_new(
            ERROR_USAGE,
            "--calls is a report of its own, and goes with neither --children nor --sort");
    if (settings->called_function && settings->least_percent > 0)
        return error_new(ERROR_USAGE, "--percent-limit: --calls has no rows with shares");
    if (settings->baseline_path)
        return report_against_baseline(session, settings);
    if (option_needing_capture(settings))
        TRY(session_refuse_counts_file(session, option_needing_capture(settings)));
    TRY(session_open_input(session));
    session_warn_of_capture(session);
    if (settings->called_function)
        return report_calls(session, settings);
    if (settings->wants_children)
        return report_children(session, settings);

    if (sort_order_has(&settings->order, KEY_CGROUP))
        TRY(session_require_cgroups(session, "--sort cgroup"));
    struct counts counts = {0};
    struct report report = {0};
    struct vcpus vcpus = {0};
    struct error *error = make_report(session, settings, &counts, &report, &vcpus);
    vcpus_free(&vcpus);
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
                "  etmscope report --children --percent-limit 1\n"
                "  etmscope report --calls handle_request\n"
                "  etmscope report --sort pid,dso --format json\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", report_specs),
    .settings_size = sizeof(struct report_settings),
    .run = run_report,
};
