#include "export/inject/inject.h"

#include "export/inject/inject_samples.h"

enum {
    SAMPLES_IN_A_ROUND = 10000
};

struct merge {
    struct injection *injection;
    const struct capture *capture;
    struct perf_writer *writer;
    struct inject_events events;
    struct sample_injector samples;
    struct stacks stacks;
    size_t kept_written;
    size_t round_size;
    uint64_t newest_map_time; // of the maps that trace has run in so far
    byte_vec bytes;
};

static bool is_kept(const struct injection *injection, uint32_t type)
{
    switch (type) {
    case RECORD_SAMPLE: // these come from the sampler
    case RECORD_AUX:
    case RECORD_ITRACE_START:
        return false;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        return !injection->strips;
    case RECORD_BUILD_ID:
    case RECORD_TIME_CONV:
        return true;
    default:
        // The later types describe the trace or the container, or are unknown to perf 6.1.
        return type >= RECORD_MMAP && type <= RECORD_TEXT_POKE;
    }
}

struct error *injection_observe(void *context, const struct perf_record *record,
                                const struct record_origin *origin)
{
    struct injection *injection = context;
    if (!is_kept(injection, record->type))
        return NULL;
    bool has_trailer = origin->attr && perf_attr_has(origin->attr, ATTR_SAMPLE_ID_ALL);
    TRY_ALLOC(VEC_PUSH(&injection->kept, (struct kept_record){
                                             .time = origin->time,
                                             .number = injection->kept.count,
                                             .place = record->place,
                                             .trailer_attr = has_trailer ? origin->attr : NULL,
                                         }));
    return NULL;
}

static int compare_kept(const void *left, const void *right)
{
    const struct kept_record *a = left;
    const struct kept_record *b = right;
    return a->time != b->time ? compare_u64(a->time, b->time) : compare_u64(a->number, b->number);
}

/** Whether a section still tells the truth about the new file, in a form that perf 6.1 knows. */
static bool is_copied(unsigned feature)
{
    switch (feature) {
    case FEATURE_TRACING_DATA: // those of all the files are written as one
    case FEATURE_EVENT_DESC:
    case FEATURE_BRANCH_STACK:
    case FEATURE_AUXTRACE:
    case FEATURE_STAT:
    case FEATURE_SAMPLE_TIME:
    case FEATURE_DIR_FORMAT:
    case FEATURE_COMPRESSED:
        return false;
    default:
        return feature >= FEATURE_TRACING_DATA && feature <= FEATURE_LAST_OF_LINUX_6_1;
    }
}

static struct error *copy_features(struct merge *merge, const struct perf_file *file)
{
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        if (!file->features[bit].source || !is_copied(bit))
            continue;
        TRY(perf_file_load_feature(file, bit, &merge->bytes));
        TRY(perf_writer_add_feature(merge->writer, bit, merge->bytes.items, merge->bytes.count));
    }
    const byte_vec *formats = &merge->capture->tracing_data;
    return formats->count ? perf_writer_add_feature(merge->writer, FEATURE_TRACING_DATA,
                                                    formats->items, formats->count)
                          : NULL;
}

static struct error *copy_record(struct merge *merge, const struct kept_record *record)
{
    TRY(extent_load(&record->place, &merge->bytes));
    const struct perf_attr *attr = record->trailer_attr;
    bool has_id = attr && attr->sample_type & SAMPLE_IDENTIFIER;
    // The events of a merged file have new IDs.
    if (attr && (!has_id || attr->index >= merge->capture->file->attrs.attrs.count)) {
        merge->bytes.count -=
            has_id && merge->bytes.count >= 2 * sizeof(uint64_t) ? sizeof(uint64_t) : 0;
        uint64_t id = htole64(inject_event_id(merge->events.list.attrs.items[attr->index]));
        TRY_ALLOC(byte_vec_append(&merge->bytes, &id, sizeof(id)));
    }
    struct cursor bytes = cursor_over(merge->bytes.items, merge->bytes.count);
    uint32_t type = cursor_u32(&bytes);
    uint16_t misc = cursor_u16(&bytes);
    cursor_u16(&bytes); // size
    return perf_writer_add_record(merge->writer, type, misc, bytes.at, bytes.left);
}

static struct error *copy_records_until(struct merge *merge, uint64_t time)
{
    const struct injection *injection = merge->injection;
    while (merge->kept_written < injection->kept.count &&
           injection->kept.items[merge->kept_written].time <= time)
        TRY(copy_record(merge, &injection->kept.items[merge->kept_written++]));
    return NULL;
}

/**
 * Unless time is exact, trace can be dated before the record of the map in which it ran, and a
 * reader would find no symbol for it. Such a sample waits for its map, and those after it keep
 * their order.
 */
static uint64_t time_to_write(struct merge *merge, const struct sample *sample)
{
    if (sample->kind == SAMPLE_OF_RECORD)
        return sample->time;
    if (sample->map)
        merge->newest_map_time = max_u64(merge->newest_map_time, sample->map->from);
    if (sample->target && sample->target_map)
        merge->newest_map_time = max_u64(merge->newest_map_time, sample->target_map->from);
    return max_u64(sample->time, merge->newest_map_time);
}

static struct error *write_sample(struct merge *merge, const struct sample *sample,
                                  const struct thread_stack *stack)
{
    struct sample dated = *sample;
    dated.time = time_to_write(merge, sample);
    TRY(copy_records_until(merge, dated.time));
    TRY(sample_injector_write(&merge->samples, &dated, stack));
    merge->injection->sample_count++;

    // A round may end wherever nothing that is still to come is older than what has been written.
    bool can_end_round = merge->capture->is_timed && sample->time >= merge->newest_map_time;
    if (++merge->round_size < SAMPLES_IN_A_ROUND || !can_end_round)
        return NULL;
    merge->round_size = 0;
    return perf_writer_add_record(merge->writer, RECORD_FINISHED_ROUND, 0, NULL, 0);
}

static struct error *merge_samples(struct merge *merge, struct sampler *sampler)
{
    const struct filter *filter = merge->injection->filter;
    bool is_filtered = !filter_is_empty(filter);
    for (;;) {
        const struct sample *sample;
        TRY(sampler_next(sampler, &sample));
        if (!sample)
            return copy_records_until(merge, TIME_NEVER);
        struct thread_stack *stack = NULL;
        if (merge->injection->itrace->stack_depth)
            TRY(stacks_take_sample(&merge->stacks, sample, false, &stack));
        if (sample->kind != SAMPLE_OF_EVENT_END &&
            (!is_filtered || filter_passes_sample(filter, sample)))
            TRY(write_sample(merge, sample, stack));
    }
}

static struct error *write_file(struct merge *merge, struct sampler *sampler)
{
    TRY(inject_events_init(&merge->events, merge->capture, merge->injection->itrace));
    TRY(inject_events_write(&merge->events, merge->writer));
    if (merge->capture->file)
        TRY(copy_features(merge, merge->capture->file));
    TRY(merge_samples(merge, sampler));
    // Without this, a file with no other record would look like that of a killed recorder.
    TRY(perf_writer_add_record(merge->writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
    return perf_writer_finish(merge->writer);
}

struct error *injection_write(struct injection *injection, const struct capture *capture,
                              struct sampler *sampler, struct perf_writer *writer)
{
    VEC_SORT(&injection->kept, compare_kept);
    struct merge merge = {.injection = injection, .capture = capture, .writer = writer};
    merge.samples = (struct sample_injector){.events = &merge.events,
                                             .cgroups = &capture->machine->cgroups,
                                             .writer = writer,
                                             .stack_depth = injection->itrace->stack_depth};
    struct error *error = write_file(&merge, sampler);
    sample_injector_free(&merge.samples);
    stacks_free(&merge.stacks);
    inject_events_free(&merge.events);
    VEC_FREE(&merge.bytes);
    return error;
}

void injection_free(struct injection *injection)
{
    VEC_FREE(&injection->kept);
}
