#include "analysis/advice/diagnosis.h"
#include "base/output_file.h"
#include "cmd/export.h"
#include "export/views/perfetto.h"

enum {
    DEFAULT_MAX_FRAMES = 250 // Perfetto 47 drops slices that are nested more than 255 deep
};

static void warn_of_axis(struct session *session)
{
    const struct clock *clock = timeline_clock(session->timeline);
    if (clock->kind == TIME_EXACT || session->options.is_quiet)
        return;
    note_list notes = {0};
    notes_add(&notes, "the capture has no exact time, so the file has no durations: on each "
                      "thread's track, 1 ns stands for one of that thread's instructions");
    diagnose_time(session->capture, clock, &notes);
    progress_bar_erase(&session->progress);
    terminal_say_all("warning", &notes);
}

struct error *export_perfetto(struct session *session, const struct export_settings *settings)
{
    TRY(session_refuse_counts_file(session, "--format perfetto"));
    TRY(session_open_timeline(session, (struct timeline_options){.wants_losses = true}));
    const struct perfetto_options options = {
        .capture = session->capture,
        .filter = &session->options.filter,
        .max_frames = settings->max_stack ? (size_t)settings->max_stack : DEFAULT_MAX_FRAMES,
    };
    // Not export_write_file(): only the end of the stream tells whether there is a file to keep.
    AUTO(output_file_free) struct output_file *file = NULL;
    TRY(output_file_open(settings->output_path, &file));
    struct output output = {.fd = file->fd, .name = file->name};
    uint64_t slices = 0;
    TRY(perfetto_export(session->timeline, &options, &output, &slices));
    if (slices) {
        TRY(output_flush(&output));
        TRY(output_file_commit(file));
        warn_of_axis(session);
        TRY(session_warn_of_stripped(session));
    }
    return export_finish(session, slices);
}
