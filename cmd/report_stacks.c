#include "analysis/advice/name_advice.h"
#include "base/text.h"
#include "cmd/report.h"
#include "export/reports/call_costs_text.h"
#include "export/reports/children_table.h"

static struct error *make_children_report(struct session *session,
                                          const struct report_settings *settings,
                                          struct call_trees *trees, struct children_report *report)
{
    // Files and symbols choose the rows here; what those functions call still counts for them.
    const struct filter *filter = &session->options.filter;
    struct filter counted = *filter;
    counted.dsos.count = counted.symbols.count = 0;
    TRY(call_trees_gather(trees, session->timeline, &counted));
    TRY(children_report_build(report, trees, &settings->order, filter, settings->least_percent));
    progress_bar_erase(&session->progress);

    if (settings->format == REPORT_JSON)
        children_write_json(report, session->capture, session_tally(session), session->output);
    else if (settings->format == REPORT_CSV)
        children_write_csv(report, session->output);
    else if (report->rows.count)
        children_write_text(report, &session->style, session->output);
    if (report->rows.count)
        TRY(session_warn_of_stripped(session));
    else
        session->status = STATUS_NO_ANSWER;
    return session_close(session, report->rows.count > 0);
}

struct error *report_children(struct session *session, const struct report_settings *settings)
{
    for (size_t i = 0; i < settings->order.count; i++) {
        enum sort_key key = settings->order.keys[i];
        if (key != KEY_COMM && key != KEY_PID && key != KEY_TID && key != KEY_DSO && key != KEY_SYM)
            return error_new(ERROR_USAGE,
                             "--children has a row for each function, and cannot sort by %s",
                             sort_key_specs[key].name);
    }
    TRY(session_open_timeline(session, (struct timeline_options){.skips_recorded = true}));
    struct call_trees trees = {0};
    struct children_report report = {0};
    struct error *error = make_children_report(session, settings, &trees, &report);
    children_report_free(&report);
    call_trees_free(&trees);
    return error;
}

static struct error *explain_no_calls(const struct session *session, const struct call_costs *costs)
{
    note_list notes = {0};
    struct error *error = NULL;
    if (costs->partial_calls)
        notes_add(&notes, "%s ran %s time%s, but no call both began and ended in the trace",
                  costs->name, GROUPED(costs->partial_calls), plural_s(costs->partial_calls));
    else if (session_tally(session)->instructions)
        error = advise_on_function(&session->capture->machine->images, costs->name,
                                   &session->options.filter, &notes);
    terminal_say_all(NULL, &notes);
    return error;
}

static struct error *make_calls_report(struct session *session,
                                       const struct report_settings *settings,
                                       struct call_costs *costs)
{
    TRY(call_costs_gather(costs, settings->called_function, session->timeline,
                          &session->options.filter));
    progress_bar_erase(&session->progress);
    const struct clock *clock = timeline_clock(session->timeline);
    if (settings->format == REPORT_JSON)
        call_costs_write_json(costs, session->capture, session->timeline, session->output);
    else if (settings->format == REPORT_CSV)
        call_costs_write_csv(costs, clock, session->output);
    else if (costs->whole_calls)
        call_costs_write_text(costs, clock, &session->style, session->output);
    if (costs->whole_calls == 0) {
        session->status = STATUS_NO_ANSWER;
        TRY(explain_no_calls(session, costs));
    }
    note_list notes = {0};
    struct error *error = NULL;
    if (!session->options.is_quiet)
        error = advise_on_ifunc(&session->capture->machine->images, costs->name, &notes);
    terminal_say_all("warning", &notes);
    return error ? error : session_close(session, true);
}

struct error *report_calls(struct session *session, const struct report_settings *settings)
{
    TRY(session_open_timeline(
        session, (struct timeline_options){.skips_recorded = true, .wants_switches = true}));
    struct call_costs costs = {0};
    struct error *error = make_calls_report(session, settings, &costs);
    call_costs_free(&costs);
    return error;
}
