// The format counts: a file that `merge` adds up, and that -i takes in place of a capture.
#include "analysis/sums/capture_sum.h"
#include "analysis/sums/counts_file.h"
#include "cmd/export.h"

#include <unistd.h>

static struct error *write_sum(void *sum, struct output *output)
{
    return counts_file_write(sum, output);
}

struct error *export_write_sum(const char *path, struct sum *sum)
{
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return error_new(ERROR_USAGE, "standard output is a terminal; give -o a file");
    return export_write_file(path, write_sum, sum);
}

static struct error *make_sum(struct session *session, struct counts *counts, struct sum *sum)
{
    const struct filter *filter = &session->options.filter;
    struct counts_options needs =
        session->saved ? (struct counts_options){.filter = filter} : capture_sum_needs(filter);
    TRY(session_gather_counts(session, &needs, counts));
    if (session->saved)
        return saved_counts_select(session->saved, filter, sum);
    return sum_add_capture(sum, session->capture, session_tally(session), counts,
                           !filter_is_empty(filter));
}

struct error *export_counts(struct session *session, const struct export_settings *settings)
{
    if (session->options.filter.symbols.count)
        return error_new(ERROR_USAGE, "--symbols: a counts file is of whole binaries; give it to "
                                      "the command that reads the file");
    struct counts counts = {0};
    struct sum sum = {0};
    struct error *error = make_sum(session, &counts, &sum);
    // Even with no instruction, or a fleet's sum would forget what this capture lost.
    if (!error)
        error = export_write_sum(settings->output_path, &sum);
    uint64_t instructions = 0;
    VEC_FOR (site, &counts.sites)
        instructions += site->totals.instructions;
    sum_free(&sum);
    counts_free(&counts);
    return error ? error : export_finish(session, instructions);
}
