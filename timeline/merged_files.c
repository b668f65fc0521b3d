#include "timeline/merged_files.h"

static bool lists_trace(const struct perf_file *file)
{
    return file->features[FEATURE_AUXTRACE].source != NULL;
}

struct error *merged_files_open(struct capture *capture, const struct capture_options *options)
{
    for (size_t i = 0; i < options->merged_count; i++) {
        TRY_ALLOC(VEC_RESERVE(&capture->merged_files, 1));
        struct perf_file *file = NULL;
        TRY(perf_file_open(options->merged_paths[i], options->temp_dir, &capture->notes, &file));
        bool takes_over =
            lists_trace(file) && !lists_trace(capture->file) && !capture->file->is_pipe;
        capture->merged_files.items[capture->merged_files.count++] =
            takes_over ? capture->file : file;
        if (takes_over)
            capture->file = file;
    }
    return NULL;
}

struct error *merge_filter_update(struct merge_filter *filter, const struct history *history)
{
    VEC_FOR (happening, &history->happenings) {
        uint16_t type = happening->type;
        bool is_map = type == RECORD_MMAP || type == RECORD_MMAP2;
        filter->has_switches |= type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE;
        if (is_map || type == RECORD_COMM || type == RECORD_FORK)
            TRY_ALLOC(table_put_number(&filter->known_tids, (uint32_t)happening->task.tid, 0, 1));
        if (is_map)
            TRY_ALLOC(table_put_number(&filter->known_tids, (uint32_t)happening->task.pid, 0, 1));
    }
    return NULL;
}

static bool is_of_new_thread(const struct merge_filter *filter, struct cursor body, size_t offset)
{
    cursor_skip(&body, offset);
    return !table_get_number(&filter->known_tids, cursor_u32(&body), 0);
}

bool merge_filter_keeps(const struct merge_filter *filter, const struct perf_record *record)
{
    switch (record->type) {
    case RECORD_SAMPLE:
    case RECORD_LOST:
    case RECORD_LOST_SAMPLES:
    case RECORD_CGROUP:
    case RECORD_BUILD_ID:
        return true;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        return !filter->has_switches;
    case RECORD_COMM:
    case RECORD_MMAP:
    case RECORD_MMAP2:
        return is_of_new_thread(filter, record->body, sizeof(int32_t)); // after the PID
    case RECORD_FORK:
    case RECORD_EXIT:
        return is_of_new_thread(filter, record->body, 2 * sizeof(int32_t)); // and the parent's
    default:
        return false;
    }
}

void merge_filter_free(struct merge_filter *filter)
{
    table_free(&filter->known_tids);
}

static struct error *require_times(const struct perf_file *file)
{
    if (attr_list_is_timed(&file->attrs))
        return NULL;
    return error_new(ERROR_UNSUPPORTED,
                     "the records of %s have no times, so it merges with no other file; record "
                     "with `perf record -T`",
                     file->source->name);
}

/** A file with times has an attr, and all its attrs have one clock. */
static int32_t clock_of(const struct perf_file *file)
{
    return perf_attr_clock(file->attrs.attrs.items[0]);
}

static void note_shared_tracepoint(struct capture *capture, const struct perf_file *file)
{
    VEC_FOR (attr, &file->attrs.attrs) {
        VEC_FOR (own, &capture->file->attrs.attrs) {
            if ((*attr)->type != ATTR_TYPE_TRACEPOINT || (*own)->type != ATTR_TYPE_TRACEPOINT ||
                (*attr)->config != (*own)->config)
                continue;
            // Every file of `etmscope record` has the markers, but each has only its own.
            if ((*attr)->name && strcmp((*attr)->name, MARKER_EVENT) == 0)
                continue;
            notes_add(&capture->notes, "%s and %s both hold %s, so its samples may come twice",
                      capture->name, file->source->name,
                      (*attr)->name ? (*attr)->name : "one tracepoint");
            return;
        }
    }
}

struct error *merged_file_check(struct capture *capture, struct perf_file *file,
                                const struct file_summary *summary)
{
    const char *name = file->source->name;
    if (summary->has_trace)
        return error_new(ERROR_UNSUPPORTED,
                         "%s holds trace, which only the first -i may; to add up several traces, "
                         "use `export --format counts` and `merge`",
                         name);
    TRY(require_times(capture->file));
    TRY(require_times(file));
    if (clock_of(file) != clock_of(capture->file))
        return error_new(ERROR_UNSUPPORTED,
                         "%s and %s go by different clocks, so they do not merge; record both "
                         "without `perf record -k`",
                         capture->name, name);

    struct recording_facts facts = {0};
    TRY(perf_features_read_facts(file, &facts));
    const char *host = capture->facts.hostname;
    if (host && facts.hostname && strcmp(host, facts.hostname) != 0)
        notes_add(&capture->notes, "%s is from the machine %s, but %s is from %s", name,
                  facts.hostname, capture->name, host);
    if (summary->first_time && capture->own_first_time &&
        (summary->first_time > capture->own_last_time ||
         summary->last_time < capture->own_first_time))
        notes_add(&capture->notes, "%s and %s do not overlap in time; are they of the same run?",
                  capture->name, name);
    note_shared_tracepoint(capture, file);
    return NULL;
}
