#include "cmd/baseline.h"
#include "cmd/report.h"
#include "export/reports/comparison_table.h"

struct comparison_job {
    struct measurement before;
    struct measurement after;
    struct counts counts;
    struct comparison comparison;
};

static void note_losses(const char *name, const struct losses *losses, const char *effect,
                        note_list *notes)
{
    char text[LOSSES_TEXT_SIZE];
    if (losses_describe(losses, text))
        notes_add(notes, "the %s %s, so %s may be only lost trace", name, text, effect);
}

static struct error *compare(struct session *session, const char *path, enum report_format format,
                             struct comparison_job *job)
{
    TRY(baseline_read(session, path, true, &job->before));
    TRY(session_measure(session, &job->counts, &job->after));
    TRY(comparison_make(&job->comparison, &job->before, &job->after, COMPARE_ALL));
    bool has_answer = job->after.instructions > 0;
    if (!has_answer)
        session->status = STATUS_NO_ANSWER;
    if (format == REPORT_JSON)
        comparison_write_json(&job->comparison, &job->before.losses, &job->after.losses,
                              session->output);
    else if (format == REPORT_CSV)
        comparison_write_csv(&job->comparison, session->output);
    else if (has_answer)
        comparison_write_text(&job->comparison, &session->style, session->output);
    TRY(session_close(session, has_answer));

    note_list notes = {0};
    if (!session->options.is_quiet) {
        note_losses("baseline", &job->before.losses, "an increase", &notes);
        note_losses("capture", &job->after.losses, "a decrease", &notes);
    }
    terminal_say_all("warning", &notes);
    return NULL;
}

static bool is_by_symbol(const struct sort_order *order)
{
    size_t other_keys = order->count - sort_order_has(order, KEY_DSO);
    return order->count == 0 || (other_keys == 1 && sort_order_has(order, KEY_SYM));
}

struct error *report_against_baseline(struct session *session,
                                      const struct report_settings *settings)
{
    if (settings->wants_children || settings->called_function || settings->least_percent > 0 ||
        !is_by_symbol(&settings->order))
        return error_new(ERROR_USAGE, "--baseline lists every symbol by dso,sym, and goes with no "
                                      "other --sort, --children, --calls or --percent-limit");
    struct comparison_job job = {0};
    struct error *error = compare(session, settings->baseline_path, settings->format, &job);
    comparison_free(&job.comparison);
    counts_free(&job.counts);
    measurement_free(&job.after);
    measurement_free(&job.before);
    return error;
}
