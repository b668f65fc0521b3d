// A capture after the first pass, which reads every record but decodes no trace. It builds the
// machine with its whole history and finds the streams, so the order of records does not matter.
// Nothing in it changes afterwards.
//
// Times are perf's nanoseconds. In a file whose records have none, a record's number stands in.
#pragma once

#include "auxtrace/bare_buffer.h"
#include "auxtrace/perf_features.h"
#include "auxtrace/streams.h"
#include "auxtrace/time_conv.h"
#include "machine/kallsyms.h"
#include "machine/machine.h"
#include "tracepoint/formats.h"

/** Sees each record in the first pass. The origin's time is the one that the capture goes by. */
typedef struct error *record_observer_fn(void *context, const struct perf_record *record,
                                         const struct record_origin *origin);

enum {
    MAX_MERGED_FILES = 15
};

/** Zero means the default. The strings must outlive the capture. */
struct capture_options {
    const char *path;                           // "-" is standard input
    const char *name;                           // what to call it, if not by its path
    const char *merged_paths[MAX_MERGED_FILES]; // more perf.data files of the same run
    size_t merged_count;
    const char *temp_dir;
    struct search_paths search;
    struct bare_options bare;
    VEC(const char *) images; // FILE[@ADDRESS], for a snapshot or a bare buffer
    size_t slice_bytes;       // of trace for each job; 1 cuts at every sync point
    record_observer_fn *on_record;
    void *record_context;
};

/** When and where a stream ran. */
struct stream_place {
    uint64_t floor; // surely not before this, even if records are lost or out of step
    uint64_t earliest;
    uint64_t latest;
    uint32_t lane; // its CPU's, or in per-thread mode its thread's, counted from 0
};

/** Records among which the SAMPLE, SWITCH and LOST records are in time order. */
struct sample_run {
    struct extent records;
    uint64_t first_time;
    const struct attr_list *attrs; // of its file
};

/** The captures of a counts file, for which one with no trace and no threads stands. */
struct summed_captures {
    uint64_t count; // 0 in a real capture
    uint64_t filtered;
    uint64_t cut_off;
    uint64_t missing_binaries; // that ran, and were sought in vain
};

/** What made the capture, which decides the remedies that its user has. */
enum recorder_kind {
    RECORDER_PERF,
    RECORDER_SIMPLEPERF,
    RECORDER_SNAPSHOT,
    RECORDER_BARE,
};

struct capture {
    const char *name;
    enum recorder_kind recorder;
    struct perf_file *file; // or NULL, and then:
    struct snapshot snapshot;
    VEC(struct perf_file *) merged_files; // they bring samples, but no trace
    VEC(struct perf_attr *) attrs;        // of all its files; `index` is the place here
    struct recording_facts facts;
    struct machine *machine;
    note_list notes;
    struct summed_captures summed;

    bool is_timed;
    uint64_t first_time;
    uint64_t last_time;
    uint64_t own_first_time; // without the merged files, which must not change how trace decodes
    uint64_t own_last_time;
    struct time_conv time_conv;

    struct trace_units units;           // none if there is no CoreSight trace
    const struct perf_attr *trace_attr; // may be NULL
    const char *other_trace;            // the name of a kind of AUX trace that is skipped
    struct error *trace_error;          // why the CoreSight trace cannot be decoded
    struct ring_set rings;
    stream_list streams;         // in the order of their AUX records
    struct stream_place *places; // one for each stream
    size_t lane_count;
    uint64_t trace_bytes;

    VEC(struct sample_run) sample_runs;
    struct tracepoint_formats *formats; // may be NULL
    byte_vec tracing_data;              // that they were parsed from
    struct kallsyms listed_functions;   // in that data

    uint64_t records_by_type[RECORD_TYPE_LIMIT];
    uint64_t unknown_records;
    uint64_t unknown_features;
    uint64_t malformed_records;
    uint64_t lost_records; // that the kernel had no room for
    uint64_t lost_samples;
};

MUST_CHECK struct error *capture_open(const struct capture_options *options, struct capture **out);
void capture_free(struct capture *capture);
DEFINE_AUTO(capture_free, capture)

static inline const struct stream_place *capture_place_of(const struct capture *capture,
                                                          const struct stream *stream)
{
    return &capture->places[stream - capture->streams.items];
}
