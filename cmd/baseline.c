#include "cmd/baseline.h"

#include "analysis/advice/diagnosis.h"
#include "export/json_file.h"
#include "export/reports/saved_report.h"

#include <sys/stat.h>

struct error *session_measure(struct session *session, struct counts *counts,
                              struct measurement *measurement)
{
    TRY(session_open_input(session));
    session_warn_of_capture(session);
    const struct filter *filter = &session->options.filter;
    struct counts_options needs = report_needs(&measurement_order, filter);
    TRY(session_gather_counts(session, &needs, counts));

    struct report report = {0};
    struct error *error = report_build(&report, counts, &measurement_order, filter);
    if (!error)
        error = measurement_make(measurement, &report,
                                 losses_of(session->capture, session_tally(session)));
    report_free(&report);
    return error;
}

static void warn_of_baseline(const struct session *other)
{
    const struct tally *tally = session_tally(other);
    note_list notes = {0};
    diagnose_losses(other->capture, tally, &notes);
    if (tally->instructions == 0)
        diagnose_emptiness(other->capture, tally, &notes);
    terminal_say_all("warning: in the baseline", &notes);
}

/** In a session of its own, which borrows the options, but for the times that opening adds. */
static struct error *measure_capture(const struct session *session, const char *path,
                                     struct measurement *baseline)
{
    struct session other = {.options = session->options, .output = session->output};
    struct options *options = &other.options;
    options->capture.path = path;
    options->capture.merged_count = 0;
    options->filter.times = (interval_list){0};

    struct counts counts = {0};
    struct error *error = session_measure(&other, &counts, baseline);
    if (!error && !options->is_quiet)
        warn_of_baseline(&other);
    counts_free(&counts);
    VEC_FREE(&options->filter.times);
    other.options = (struct options){0};
    session_free(&other);
    return error;
}

static struct error *read_report(const struct session *session, const struct source *source,
                                 bool wants_symbols, struct measurement *baseline)
{
    // --time is not in the filter until a capture is open.
    struct filter filter = session->options.filter;
    struct interval some_time = {0};
    if (session->options.time_ranges)
        filter.times = (interval_list){&some_time, 1, 1};
    return saved_report_read(source, &(struct saved_report_needs){&filter, wants_symbols},
                             baseline);
}

struct error *baseline_read(const struct session *session, const char *path, bool wants_symbols,
                            struct measurement *baseline)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("--baseline %s", path);
    if (S_ISREG(status.st_mode)) {
        AUTO(source_free) struct source *source = NULL;
        TRY(source_open(path, NULL, NULL, &source));
        if (json_file_recognises(source))
            return read_report(session, source, wants_symbols, baseline);
    } else if (!S_ISDIR(status.st_mode)) {
        return error_new(ERROR_USAGE, "--baseline %s: not a plain file; save it to one first",
                         path);
    }
    AUTO(error_free) struct error *error = measure_capture(session, path, baseline);
    if (!error)
        return NULL;
    return error_new(
        error->code, "--baseline%s: %s",
        error->code == ERROR_FORMAT
            ? " takes a capture, an archive, a counts file or the output of `report --format json`"
            : "",
        error->message);
}
