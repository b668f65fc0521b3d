#include "cmd/export.h"
#include "export/views/folded.h"

enum {
    DEFAULT_MAX_FRAMES = 1024
};

struct folded_job {
    struct call_trees trees;
    size_t max_frames;
};

static struct error *write_folded(void *context, struct output *output)
{
    const struct folded_job *job = context;
    return folded_write(&job->trees, job->max_frames, output);
}

struct error *export_folded(struct session *session, const struct export_settings *settings)
{
    TRY(session_refuse_counts_file(session, "--format folded"));
    TRY(session_open_timeline(session, (struct timeline_options){.skips_recorded = true}));
    struct folded_job job = {.max_frames = settings->max_stack ? (size_t)settings->max_stack
                                                               : DEFAULT_MAX_FRAMES};
    struct error *error =
        call_trees_gather(&job.trees, session->timeline, &session->options.filter);
    if (!error && job.trees.instructions)
        error = export_write_file(settings->output_path, write_folded, &job);
    uint64_t instructions = job.trees.instructions;
    call_trees_free(&job.trees);
    TRY(error);
    if (instructions)
        TRY(session_warn_of_stripped(session));
    return export_finish(session, instructions);
}
