#include "timeline/capture.h"

#include "timeline/cgroup_records.h"
#include "timeline/first_pass.h"
#include "timeline/merged_files.h"
#include "timeline/places.h"
#include "timeline/snapshot_capture.h"

// A slice's ranges then stay in a core's own cache.
#define DEFAULT_SLICE_BYTES (16 * KIB)

static size_t slice_bytes_of(const struct capture_options *options)
{
    return options->slice_bytes ? options->slice_bytes : DEFAULT_SLICE_BYTES;
}

static struct error *find_streams(struct capture *capture, size_t slice_bytes)
{
    byte_vec scratch = {0};
    struct error *error = NULL;
    VEC_FOR (piece, &capture->rings.pieces) {
        capture->trace_bytes += piece->size;
        error = streams_find(&capture->streams, piece, &capture->units, slice_bytes, &scratch);
        if (error)
            break;
    }
    VEC_FREE(&scratch);
    return error;
}

static struct error *index_trace(struct capture *capture, const struct capture_options *options)
{
    if (capture->units.units.count == 0 || capture->trace_error)
        return NULL;
    capture->machine->images.finder.wants_arm = true;
    struct cut_options cut = {
        .is_snapshot = capture->units.is_snapshot,
        // With no AUX record to go by: ETE comes with TRBE, which writes no frames.
        .is_raw = capture->units.units.items[0].settings.protocol == PROTOCOL_ETE,
        .end_time = capture->own_last_time,
    };
    TRY(ring_set_cut(&capture->rings, &cut));
    return find_streams(capture, slice_bytes_of(options));
}

static struct error *capture_read(struct capture *capture, const struct capture_options *options,
                                  struct history *history)
{
    if (snapshot_capture_is_wanted(options)) {
        if (options->merged_count)
            return error_new(ERROR_USAGE,
                             "a snapshot or a bare buffer has no times of perf's clock, so %s does "
                             "not merge with it",
                             options->merged_paths[0]);
        TRY(snapshot_capture_read(capture, options, slice_bytes_of(options)));
        return places_find(capture, history);
    }
    TRY(perf_file_open_as(options->path, options->name, options->temp_dir, &capture->notes,
                          &capture->file));
    const struct perf_file *first = capture->file;
    TRY(merged_files_open(capture, options));
    capture->name = capture->file->source->name;
    struct search_paths search = options->search;
    search.capture_path = capture->file == first ? options->path : capture->name;
    if (!search.kcore_dir)
        search.kcore_dir = capture->file->folder.kcore_dir;
    TRY(machine_new(&search, &capture->machine));
    TRY(first_pass_run(capture, options, history));
    TRY(machine_freeze(capture->machine));
    TRY(cgroup_records_follow_samples(capture));
    TRY(index_trace(capture, options));
    return places_find(capture, history);
}

struct error *capture_open(const struct capture_options *options, struct capture **out)
{
    struct capture *capture = calloc(1, sizeof(*capture));
    TRY_ALLOC(capture);
    struct history history = {0};
    struct error *error = capture_read(capture, options, &history);
    history_free(&history);
    if (error)
        capture_free(capture);
    else
        *out = capture;
    return error;
}

void capture_free(struct capture *capture)
{
    if (!capture)
        return;
    tracepoint_formats_free(capture->formats);
    kallsyms_free(&capture->listed_functions);
    VEC_FREE(&capture->tracing_data);
    VEC_FREE(&capture->sample_runs);
    VEC_FREE(&capture->attrs);
    free(capture->places);
    streams_free(&capture->streams);
    ring_set_free(&capture->rings);
    error_free(capture->trace_error);
    trace_units_free(&capture->units);
    machine_free(capture->machine);
    perf_file_free(capture->file);
    VEC_FOR (file, &capture->merged_files)
        perf_file_free(*file);
    VEC_FREE(&capture->merged_files);
    snapshot_free(&capture->snapshot);
    notes_free(&capture->notes);
    free(capture);
}
