// The format lcov: coverage of every binary that ran and has DWARF, or of the one that is chosen.
#include "analysis/advice/debug_advice.h"
#include "base/text.h"
#include "cmd/export.h"
#include "export/code/lcov.h"

struct lcov_job {
    struct session *session;
    const struct export_settings *settings;
    struct counts counts;
    struct binaries binaries;
    struct coverage coverage;
    struct lcov_summary summary;
    note_list warnings;
    note_list results;
};

static struct error *write_lcov(void *context, struct output *output)
{
    struct lcov_job *job = context;
    job->summary = lcov_write(&job->coverage, job->session->options.capture.search.symfs, output);
    return NULL;
}

static struct error *add_binary(struct lcov_job *job, const struct binary *binary)
{
    struct image *image = binary->image;
    const struct elf_file *file = image_debug_file(image);
    const char *path = job->settings->output_path;
    if (file && (output_would_replace(path, file->path) ||
                 output_would_replace(path, image_code(image)->finding.file->path)))
        return error_new(ERROR_USAGE, "-o %s would replace a binary that was traced", path);
    if (file)
        return coverage_add(&job->coverage, &job->counts, binary, &job->session->options.filter);
    // One piece of advice is enough, and it is for the binary that ran most.
    if (job->warnings.count == 0)
        advise_on_lines(image, &job->warnings);
    notes_add(&job->warnings, "%s (%s instruction%s) is left out, for want of DWARF",
              image->identity.name, GROUPED(binary->instructions), plural_s(binary->instructions));
    return NULL;
}

static struct error *add_binaries(struct lcov_job *job)
{
    if (!job->settings->binary) {
        for (size_t i = 0; i < job->binaries.ran_count; i++)
            TRY(add_binary(job, &job->binaries.all.items[i]));
        return NULL;
    }
    const struct binary *binary = NULL;
    TRY(binaries_choose(&job->binaries, job->settings->binary, &binary));
    if (binary->instructions)
        return add_binary(job, binary);
    notes_add(&job->results, "%s was mapped, but has no instruction to count",
              binary->image->identity.name);
    return NULL;
}

static void describe_file(struct lcov_job *job)
{
    const struct lcov_summary *summary = &job->summary;
    uint64_t gaps = session_tally(job->session)->gaps;
    if (gaps)
        notes_add(&job->warnings,
                  "the coverage is a lower bound: code that it shows as never run may have run in "
                  "the trace's %s gap%s",
                  GROUPED(gaps), plural_s(gaps));
    if (summary->missing_files)
        notes_add(&job->warnings,
                  "%s source file%s cannot be found, such as %s; put them at their paths or below "
                  "--symfs, or give genhtml --ignore-errors source",
                  GROUPED(summary->missing_files), plural_s(summary->missing_files),
                  summary->first_missing_file);
    if (job->session->options.is_quiet)
        return;
    const char *path = job->settings->output_path;
    notes_add(&job->results,
              "%s of %s lines, %s of %s functions and %s of %s branch directions ran",
              GROUPED(summary->hit[COVERAGE_LINE]), GROUPED(summary->found[COVERAGE_LINE]),
              GROUPED(summary->hit[COVERAGE_FUNCTION]), GROUPED(summary->found[COVERAGE_FUNCTION]),
              GROUPED(summary->hit[COVERAGE_BRANCH]), GROUPED(summary->found[COVERAGE_BRANCH]));
    if (strcmp(path, "-") != 0)
        notes_add(&job->results, "`genhtml --branch-coverage -o FOLDER` makes web pages of %s",
                  path);
}

static struct error *run_job(struct lcov_job *job)
{
    struct session *session = job->session;
    struct counts_options needs = {.filter = &session->options.filter,
                                   .merges_threads = true,
                                   .by_run = true,
                                   .needs_code = true};
    TRY(session_gather_counts(session, &needs, &job->counts));
    TRY(binaries_gather(&job->binaries, &session->capture->machine->images, &job->counts));
    if (job->binaries.ran_count == 0)
        return export_finish(session, 0);

    TRY(add_binaries(job));
    coverage_finish(&job->coverage);
    if (job->coverage.items.count) {
        TRY(export_write_file(job->settings->output_path, write_lcov, job));
        describe_file(job);
    } else {
        notes_add(&job->results, "no source line is known for the code that was asked for, so no "
                                 "coverage is written");
        session->status = STATUS_NO_ANSWER;
    }
    if (!session->options.is_quiet)
        terminal_say_all("warning", &job->warnings);
    terminal_say_all(NULL, &job->results);
    return session_close(session, true);
}

struct error *export_lcov(struct session *session, const struct export_settings *settings)
{
    struct lcov_job job = {.session = session, .settings = settings};
    struct error *error = run_job(&job);
    notes_free(&job.warnings);
    notes_free(&job.results);
    coverage_free(&job.coverage);
    binaries_free(&job.binaries);
    counts_free(&job.counts);
    return error;
}
