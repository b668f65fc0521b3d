#include "analysis/sums/counts_file.h"
#include "base/text.h"
#include "cmd/export.h"

struct merge_settings {
    const char *output_path;
    bool skips_bad;
};

static const struct option_spec merge_specs[] = {
    {'o', "output", "FILE", "the sum, which may be one of the inputs (- is standard output)",
     SETS(merge_settings, output_path)},
    {0, "skip-bad", NULL, "name a file that cannot be read, and go on without it",
     SETS(merge_settings, skips_bad)},
};

struct merge_job {
    const struct merge_settings *settings;
    struct sum sum;
    size_t skipped;
};

/** Takes @cause. Even -q does not hide it. */
static struct error *skip_file(struct merge_job *job, const char *path, struct error *cause)
{
    if (!job->settings->skips_bad || cause->code == ERROR_NO_MEMORY)
        return cause;
    AUTO(error_free) struct error *owned = cause;
    if (output_would_replace(job->settings->output_path, path))
        return error_new(owned->code, "-o would replace a file that cannot be read: %s",
                         owned->message);
    terminal_say("warning: skipped", owned->message);
    job->skipped++;
    return NULL;
}

/** A file is read whole before any of it is added, so a bad one leaves nothing behind. */
static struct error *add_file(struct merge_job *job, const char *path)
{
    struct sum part = {0};
    struct error *error = counts_file_read(path, getenv("TMPDIR"), &part);
    error = error ? skip_file(job, path, error) : sum_add(&job->sum, &part);
    sum_free(&part);
    return error;
}

static void describe_sum(const struct merge_job *job, size_t file_count)
{
    uint64_t captures = sum_total(&job->sum, TOTAL_CAPTURES);
    uint64_t instructions = sum_total(&job->sum, TOTAL_INSTRUCTIONS);
    uint64_t gaps = sum_total(&job->sum, TOTAL_GAPS);
    note_list notes = {0};
    notes_add(&notes, "added %s of %s file%s: %s capture%s, %s instruction%s, %s gap%s",
              GROUPED(file_count - job->skipped), GROUPED(file_count), plural_s(file_count),
              GROUPED(captures), plural_s(captures), GROUPED(instructions), plural_s(instructions),
              GROUPED(gaps), plural_s(gaps));
    terminal_say_all(NULL, &notes);
}

static struct error *merge(const struct session *session, struct merge_job *job)
{
    VEC_FOR (path, &session->operands)
        TRY(add_file(job, *path));
    if (job->skipped == session->operands.count)
        return error_new(ERROR_FORMAT, "every file was skipped, so nothing is written");
    TRY(export_write_sum(job->settings->output_path, &job->sum));
    if (!session->options.is_quiet)
        describe_sum(job, session->operands.count);
    return NULL;
}

static struct error *run_merge(struct session *session, void *opaque_settings)
{
    struct merge_job job = {.settings = opaque_settings};
    if (!job.settings->output_path || session->operands.count == 0)
        return error_new(ERROR_USAGE, "merge needs -o FILE and at least one counts file, as in "
                                      "`etmscope merge -o all.counts a.counts b.counts`");
    struct error *error = merge(session, &job);
    sum_free(&job.sum);
    return error;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "add up counts files",
    .description =
        "Adds the files that `export --format counts` or an earlier merge wrote, and needs no\n"
        "binary. Any order or grouping gives the same bytes. The sum appears whole or not at "
        "all.\n",
    .examples = "  etmscope merge -o fleet.counts boards/*.counts\n"
                "  etmscope merge --skip-bad -o week.counts week.counts today/*.counts\n"
                "  etmscope report -i fleet.counts --symdir build\n",
    .shared_groups = OPTIONS_GENERAL,
    .own_options = OPTION_GROUP("Options", merge_specs),
    .settings_size = sizeof(struct merge_settings),
    .operand_name = "FILE...",
    .run = run_merge,
};
