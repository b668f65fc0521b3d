#include "timeline/first_pass.h"

#include "timeline/cgroup_records.h"
#include "timeline/code_records.h"
#include "timeline/event_formats.h"
#include "timeline/merged_files.h"

#include <inttypes.h>

struct hw_id {
    int32_t cpu;
    uint64_t value;
};

struct first_pass {
    struct capture *capture;
    const struct capture_options *options;
    struct history *history;
    struct perf_file *file; // the one being read
    struct file_summary summary;
    struct merge_filter merge_filter;
    uint64_t record_number;
    size_t attrs_checked; // for `is_timed`
    uint64_t last_sample_time;
    const struct source *last_source;
    bool has_auxtrace_info;
    VEC(struct hw_id) hw_ids;
    VEC(struct task_id) sampled_tasks;
    struct table seen; // HW_IDs and sampled tasks, which repeat
};

/** The trace is then of no use, but the rest of the file still is. */
static void give_up_on_trace(struct capture *capture, struct error *error)
{
    if (capture->trace_error)
        error_free(error);
    else
        capture->trace_error = error;
}

static const char *auxtrace_kind_name(uint32_t kind)
{
    static const char *const names[] = {
        [1] = "Intel PT",          [2] = "Intel BTS",     [4] = "Arm SPE",
        [5] = "s390 CPU sampling", [6] = "HiSilicon PTT", [7] = "PowerPC dispatch",
    };
    return kind < ARRAY_SIZE(names) && names[kind] ? names[kind] : "unknown AUX";
}

static void take_auxtrace_info(struct first_pass *pass, struct cursor body)
{
    struct capture *capture = pass->capture;
    uint32_t kind = cursor_u32(&body);
    cursor_u32(&body); // reserved
    if (pass->has_auxtrace_info)
        return;
    pass->has_auxtrace_info = true;
    if (kind == AUXTRACE_KIND_CORESIGHT)
        give_up_on_trace(capture, trace_units_parse(&capture->units, body, capture->name));
    else
        capture->other_trace = auxtrace_kind_name(kind);
}

static struct error *take_hw_id(struct first_pass *pass, struct hw_id id)
{
    uint64_t key = table_key_pair(RECORD_AUX_OUTPUT_HW_ID, id.cpu);
    if (!table_get_number(&pass->seen, key, id.value))
        TRY_ALLOC(table_put_number(&pass->seen, key, id.value, 1) && VEC_PUSH(&pass->hw_ids, id));
    return NULL;
}

static struct error *index_for_second_pass(struct first_pass *pass,
                                           const struct perf_record *record,
                                           const struct record_origin *origin)
{
    struct capture *capture = pass->capture;
    bool is_in_order = capture->sample_runs.count && origin->time >= pass->last_sample_time;
    if (is_in_order && VEC_LAST(&capture->sample_runs)->records.source == record->place.source) {
        struct extent *run = &VEC_LAST(&capture->sample_runs)->records;
        run->size = extent_end(&record->place) - run->offset;
    } else {
        TRY_ALLOC(VEC_PUSH(&capture->sample_runs,
                           (struct sample_run){record->place, origin->time, &pass->file->attrs}));
    }
    pass->last_sample_time = origin->time;

    uint64_t task = table_key_pair(origin->pid, origin->tid);
    if (!table_get_number(&pass->seen, RECORD_SAMPLE, task))
        TRY_ALLOC(table_put_number(&pass->seen, RECORD_SAMPLE, task, 1) &&
                  VEC_PUSH(&pass->sampled_tasks, (struct task_id){origin->pid, origin->tid}));
    return NULL;
}

static struct error *take_build_id(void *context, const struct build_id_record *entry)
{
    struct capture *capture = context;
    return entry->is_guest ? NULL : machine_set_build_id(capture->machine, entry->name, &entry->id);
}

static struct error *take_record(struct first_pass *pass, const struct perf_record *record,
                                 const struct record_origin *origin, bool *is_malformed)
{
    struct capture *capture = pass->capture;
    struct cursor body = record->body;
    struct aux_record aux;
    struct auxtrace_record auxtrace;
    struct build_id_record build_id;
    switch (record->type) {
    case RECORD_SAMPLE:
        return index_for_second_pass(pass, record, origin);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        TRY(index_for_second_pass(pass, record, origin));
        return history_add(pass->history, record, origin, is_malformed);
    case RECORD_AUX:
        *is_malformed = !aux_record_parse(record, &aux);
        return *is_malformed ? NULL
                             : ring_set_add_aux(&capture->rings, &aux, origin->cpu, origin->tid,
                                                origin->time);
    case RECORD_AUXTRACE:
        *is_malformed = !auxtrace_record_parse(record, &auxtrace);
        return *is_malformed ? NULL
                             : ring_set_add_buffer(&capture->rings, &auxtrace, record->payload);
    case RECORD_BUILD_ID:
        *is_malformed = !build_id_record_parse(record->misc, body, &build_id);
        return *is_malformed ? NULL : take_build_id(capture, &build_id);
    case RECORD_AUX_OUTPUT_HW_ID:
        return take_hw_id(pass, (struct hw_id){origin->cpu, cursor_u64(&body)});
    case RECORD_AUXTRACE_INFO:
        take_auxtrace_info(pass, body);
        return NULL;
    case RECORD_TIME_CONV:
        capture->time_conv = time_conv_parse(body);
        return NULL;
    case RECORD_SIMPLEPERF_KALLSYMS:
        return code_records_take_kallsyms(capture, body, is_malformed);
    case RECORD_CGROUP:
        return cgroup_records_take(capture, body, is_malformed);
    case RECORD_LOST:
        cursor_u64(&body); // the event's ID
        capture->lost_records += cursor_u64(&body);
        return index_for_second_pass(pass, record, origin);
    case RECORD_LOST_SAMPLES:
        capture->lost_samples += record->misc & MISC_LOST_BY_FILTER ? 0 : cursor_u64(&body);
        return NULL;
    default:
        return history_add(pass->history, record, origin, is_malformed);
    }
}

/** 0 stands for no time. */
static void widen_times(uint64_t *first, uint64_t *last, uint64_t time)
{
    if (time && (!*first || time < *first))
        *first = time;
    *last = max_u64(*last, time);
}

static void settle_time(struct first_pass *pass, struct record_origin *origin)
{
    struct capture *capture = pass->capture;
    const struct attr_list *attrs = &capture->file->attrs;
    if (pass->attrs_checked != attrs->attrs.count) {
        pass->attrs_checked = attrs->attrs.count;
        capture->is_timed = attr_list_is_timed(attrs);
    }
    pass->record_number++;
    if (!capture->is_timed)
        origin->time = pass->record_number;
    if (origin->attr)
        widen_times(&pass->summary.first_time, &pass->summary.last_time, origin->time);
}

static struct error *visit_record(void *context, const struct perf_record *record)
{
    struct first_pass *pass = context;
    struct capture *capture = pass->capture;
    if (!record_type_name(record->type))
        capture->unknown_records++;
    else if (record->type < RECORD_TYPE_LIMIT)
        capture->records_by_type[record->type]++;
    if (pass->file == capture->file && record_type_is_simpleperfs(record->type))
        capture->recorder = RECORDER_SIMPLEPERF;

    struct record_origin origin;
    perf_record_read_origin(record, &pass->file->attrs, &origin);
    settle_time(pass, &origin);
    pass->summary.has_trace |= record->type == RECORD_AUXTRACE;
    if (pass->file != capture->file && !merge_filter_keeps(&pass->merge_filter, record))
        return NULL;
    // A run numbers only the records of its own source, so with no times it ends at any other's.
    if (!capture->is_timed && record->place.source != pass->last_source)
        pass->last_sample_time = UINT64_MAX;
    pass->last_source = record->place.source;
    bool is_malformed = false;
    TRY(take_record(pass, record, &origin, &is_malformed));
    capture->malformed_records += is_malformed;
    if (pass->options->on_record && !is_malformed)
        TRY(pass->options->on_record(pass->options->record_context, record, &origin));
    return NULL;
}

static void settle_trace_units(struct first_pass *pass)
{
    struct capture *capture = pass->capture;
    if (capture->file->features[FEATURE_SIMPLEPERF_BRANCH_LISTS].source &&
        !capture->records_by_type[RECORD_AUXTRACE])
        give_up_on_trace(capture, error_new(ERROR_UNSUPPORTED,
                                            "%s holds simpleperf's branch lists in place of trace; "
                                            "record without --decode-etm",
                                            capture->name));
    if (!pass->has_auxtrace_info && capture->rings.rings.count)
        give_up_on_trace(capture, error_new(ERROR_FORMAT,
                                            "%s holds AUX trace, but no AUXTRACE_INFO record says "
                                            "how to decode it; the file is damaged",
                                            capture->name));
    if (capture->units.units.count == 0)
        return;
    VEC_FOR (id, &pass->hw_ids)
        give_up_on_trace(capture,
                         trace_units_set_hw_id(&capture->units, id->cpu, id->value, capture->name));
    VEC_FOR (attr, &capture->file->attrs.attrs) {
        if (!capture->trace_attr && (*attr)->type == capture->units.pmu_type) {
            capture->trace_attr = *attr;
            trace_units_apply_attr_config(&capture->units, (*attr)->config);
        }
    }
}

static struct error *read_features(struct capture *capture, struct perf_file *file)
{
    TRY(perf_features_visit_build_ids(file, take_build_id, capture));
    TRY(perf_features_name_attrs(file));
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++)
        capture->unknown_features += file->features[bit].source && !feature_is_known(bit);
    return NULL;
}

static void settle_recorder(struct capture *capture)
{
    for (unsigned bit = FEATURE_SIMPLEPERF_OLD_FILES; bit <= FEATURE_SIMPLEPERF_FIRST_RECORDS;
         bit++) {
        if (capture->file->features[bit].source)
            capture->recorder = RECORDER_SIMPLEPERF;
    }
    capture->machine->images.finder.is_for_simpleperf = capture->recorder == RECORDER_SIMPLEPERF;
}

static struct error *read_main_file(struct first_pass *pass)
{
    struct capture *capture = pass->capture;
    pass->file = capture->file;
    TRY(perf_file_walk(pass->file, visit_record, pass));
    capture->first_time = capture->own_first_time = pass->summary.first_time;
    capture->last_time = capture->own_last_time = pass->summary.last_time;
    settle_trace_units(pass);
    TRY(perf_features_read_facts(pass->file, &capture->facts));
    TRY(read_features(capture, pass->file));
    return event_formats_add_file(capture, pass->file);
}

static struct error *read_merged_file(struct first_pass *pass, struct perf_file *file)
{
    struct capture *capture = pass->capture;
    pass->file = file;
    pass->summary = (struct file_summary){0};
    TRY(merge_filter_update(&pass->merge_filter, pass->history));
    TRY(perf_file_walk(file, visit_record, pass));
    TRY(read_features(capture, file));
    TRY(merged_file_check(capture, file, &pass->summary));
    widen_times(&capture->first_time, &capture->last_time, pass->summary.first_time);
    widen_times(&capture->first_time, &capture->last_time, pass->summary.last_time);
    return event_formats_add_file(capture, file);
}

static const char *buffer_option(const struct capture *capture)
{
    VEC_FOR (attr, &capture->attrs) {
        if (strcmp((*attr)->name, MARKER_EVENT) == 0) // as every file of ours has
            return capture->merged_files.count
                       ? "`perf record -m`, or `etmscope record --buffer-size`"
                       : "`etmscope record --buffer-size`";
    }
    return capture->recorder == RECORDER_SIMPLEPERF ? "`simpleperf record -m`" : "`perf record -m`";
}

static void note_losses(struct capture *capture)
{
    if (capture->lost_records)
        notes_add(&capture->notes,
                  "the kernel dropped %" PRIu64 " records, so threads, maps and samples may be "
                  "missing; record with a larger buffer (%s)",
                  capture->lost_records, buffer_option(capture));
    if (capture->lost_samples)
        notes_add(&capture->notes, "the kernel dropped %" PRIu64 " samples", capture->lost_samples);
    if (capture->malformed_records)
        notes_add(&capture->notes,
                  "%s is damaged: %" PRIu64 " records are too short, and were skipped",
                  capture->name, capture->malformed_records);
    if (capture->units.is_snapshot)
        notes_add(&capture->notes,
                  "%s holds only snapshots of the trace (`perf record -S`), so more may have run",
                  capture->name);
    if (capture->other_trace)
        notes_add(&capture->notes,
                  "%s holds %s trace, which is skipped: etmscope decodes CoreSight", capture->name,
                  capture->other_trace);
}

static struct error *run(struct first_pass *pass)
{
    struct capture *capture = pass->capture;
    TRY(read_main_file(pass));
    VEC_FOR (file, &capture->merged_files)
        TRY(read_merged_file(pass, *file));
    TRY(event_formats_finish(capture));
    settle_recorder(capture);
    note_losses(capture);
    TRY(code_records_finish(capture, pass->history));

    bool needs_schedule = capture->units.units.count > 0 && !capture->rings.is_per_thread;
    TRY(history_replay(pass->history, capture->machine, needs_schedule));
    VEC_FOR (task, &pass->sampled_tasks)
        TRY(machine_meet(capture->machine, *task));
    return NULL;
}

struct error *first_pass_run(struct capture *capture, const struct capture_options *options,
                             struct history *history)
{
    struct first_pass pass = {.capture = capture, .options = options, .history = history};
    struct error *error = run(&pass);
    VEC_FREE(&pass.hw_ids);
    VEC_FREE(&pass.sampled_tasks);
    table_free(&pass.seen);
    merge_filter_free(&pass.merge_filter);
    return error;
}
