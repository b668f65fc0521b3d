#include "base/output_file.h"
#include "base/text.h"
#include "cmd/command.h"
#include "export/archive/archive_writer.h"

#include <unistd.h>

struct archive_settings {
    const char *output_path;
};

static const struct option_spec archive_specs[] = {
    {'o', "output", "FILE", "the archive to write (- is standard output)",
     SETS(archive_settings, output_path)},
};

/** Only decoding tells which of the files that were mapped also ran. */
static struct error *find_what_ran(struct session *session, struct archive_plan *plan)
{
    const struct error *trace_error = session->capture->trace_error;
    if (trace_error)
        notes_add(&plan->notes, "%s", trace_error->message);
    TRY(session_open_timeline(session, (struct timeline_options){.skips_trace = trace_error != NULL,
                                                                 .is_unordered = true}));
    for (;;) {
        const struct event *event;
        TRY(timeline_next(session->timeline, &event));
        if (!event)
            break;
        if (event->kind == EVENT_RECORDED && event->map)
            TRY(archive_plan_note_use(plan, event->map->image));
    }
    progress_bar_erase(&session->progress);
    VEC_FOR (loss, &session_tally(session)->code_losses) {
        TRY(archive_plan_note_use(plan, loss->image));
        if (loss->image && loss->reason == GAP_WRONG_CODE && !image_problem(loss->image))
            notes_add(&plan->notes,
                      "the trace contradicts the copy of %s that goes into the archive; check that "
                      "it is the one that ran",
                      loss->image->identity.name);
    }
    return NULL;
}

static void say_result(struct archive_plan *plan, const char *name, uint64_t size)
{
    terminal_say_all("warning", &plan->notes);
    note_list notes = {0};
    VEC_FOR (image, &plan->missing) {
        notes_add(&notes, "the archive lacks a file that ran: %s", image_problem(*image));
        terminal_say_all("warning", &notes);
    }
    size_t binaries = 0;
    VEC_FOR (item, &plan->items)
        binaries += item->image != NULL;
    notes_add(&notes, "wrote %s, %s bytes: %s and %s binar%s", name, GROUPED(size),
              plan->capture->name, GROUPED(binaries), binaries == 1 ? "y" : "ies");
    terminal_say_all(NULL, &notes);
}

static struct error *make_archive(struct session *session, struct output_file *file,
                                  struct archive_plan *plan)
{
    AUTO(tarball_free) struct tarball *tarball = NULL;
    TRY(tarball_create(file->fd, file->name, &tarball));
    TRY(find_what_ran(session, plan));
    TRY(archive_plan_make(plan, session->capture));
    uint64_t size = 0;
    TRY(archive_write(plan, tarball, file->name, &size));
    TRY(output_file_commit(file));
    if (!session->options.is_quiet)
        say_result(plan, file->name, size);
    return session_close_briefly(session);
}

static struct error *run_archive(struct session *session, void *opaque_settings)
{
    const char *path = ((const struct archive_settings *)opaque_settings)->output_path;
    if (!path)
        return error_new(ERROR_USAGE, "archive needs -o FILE, as in -o run.tar.zst");
    if (session->options.capture.merged_count)
        return error_new(
            ERROR_USAGE,
            "an archive holds one capture; keep %s beside it, and give both to -i later",
            session->options.capture.merged_paths[0]);
    if (output_would_replace(path, session->options.capture.path))
        return error_new(ERROR_USAGE, "-o %s is the capture itself; name another file", path);
    AUTO(output_file_free) struct output_file *file = NULL;
    TRY(output_file_open(path, &file));
    if (isatty(file->fd))
        return error_new(ERROR_USAGE, "%s is a terminal; give -o a file", file->name);

    TRY(session_open_capture(session));
    if (!session->capture->file)
        return error_new(ERROR_UNSUPPORTED,
                         "archive takes perf.data, and %s is a snapshot or a bare buffer; copy it "
                         "with its code as it is",
                         session->capture->name);
    session_warn_of_capture(session);
    struct archive_plan plan = {0};
    struct error *error = make_archive(session, file, &plan);
    archive_plan_free(&plan);
    return error;
}

const struct command archive_command = {
    .name = "archive",
    .summary = "put a capture and its binaries into one file, which -i takes as it is",
    .description =
        "Writes one tar file with the capture and every binary that it names and that can be\n"
        "found, and says which files that ran are missing. A name that ends in .tar, .gz, .bz2\n"
        "or .xz chooses the compression; any other means zstd.\n",
    .examples = "  etmscope archive -i perf.data -o run.tar.zst\n"
                "  etmscope report -i run.tar.zst\n",
    .shared_groups = OPTIONS_COMMON & ~OPTIONS_DUMPS,
    .own_options = OPTION_GROUP("Options", archive_specs),
    .settings_size = sizeof(struct archive_settings),
    .run = run_archive,
};
