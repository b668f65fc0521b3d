// etmscope/reader.h: a timeline's events, or a sampler's samples, in their public form.
#include "analysis/advice/diagnosis.h"
#include "analysis/measurement.h"
#include "api/capture.h"
#include "api/convert.h"
#include "timeline/sampler.h"
#include "tracepoint/fields.h"

#include <etmscope/reader.h>

ENDS_WITH(etmscope_reader_options, jobs);
ENDS_WITH(etmscope_totals, false_instructions);
SAME_VALUE(PRIVILEGE_USER);
SAME_VALUE(PRIVILEGE_KERNEL);
SAME_VALUE(PRIVILEGE_GUEST);
SAME_VALUE(BRANCH_ANY);
SAME_VALUE(BRANCH_CALL);
SAME_VALUE(BRANCH_RETURN);
SAME_VALUE(BRANCH_CONDITIONAL);
SAME_VALUE(BRANCH_SYSCALL);
SAME_VALUE(BRANCH_ASYNC);
SAME_VALUE(BRANCH_INTERRUPT);
SAME_VALUE(BRANCH_TRACE_BEGIN);
SAME_VALUE(BRANCH_TRACE_END);
SAME_VALUE(TIME_NONE);
SAME_VALUE(TIME_COARSE);
SAME_VALUE(TIME_ORDERED);
SAME_VALUE(TIME_EXACT);

struct etmscope_reader {
    const struct etmscope_capture *handle;
    struct timeline *timeline;
    struct sampler *sampler; // NULL: ranges are wanted
    struct error *failure;
    bool has_ended;
    note_list warnings;

    struct etmscope_event event; // its kind is 0 while there is none to give
    public_range_list ranges;
    const struct recorded_sample *tracepoint; // if that is what the event is
};

static struct error *start_sampler(struct etmscope_reader *reader, struct itrace itrace)
{
    // Every part of a gap has an end, but only its first has a sample.
    itrace.wants_gaps = false;
    itrace.wants_event_ends = true;
    return sampler_new(reader->timeline, &itrace, &reader->sampler);
}

static struct error *open_into(struct etmscope_reader *reader,
                               const struct etmscope_reader_options *given)
{
    struct etmscope_reader_options known;
    TRY(sized_struct_read("etmscope_reader_options", given, &known, sizeof(known)));
    const char *letters = known.itrace ? known.itrace : "";
    struct itrace itrace;
    TRY(itrace_parse(letters, &itrace));
    if (itrace.history_size || itrace.stack_depth)
        return error_new(ERROR_UNSUPPORTED, "--itrace: the library gives no branch history (l) or "
                                            "call stack (g) with a sample; leave the letter out");
    if (known.jobs > TIMELINE_MAX_THREADS)
        return error_new(ERROR_USAGE, "jobs is %u; the limit is %d", known.jobs,
                         TIMELINE_MAX_THREADS);

    struct timeline_options options = {
        .timestamps = itrace.timestamps, .thread_count = known.jobs, .wants_losses = true};
    TRY(engine_from_public(known.engine, &options.engine));
    TRY(timeline_open(reader->handle->capture, &options, &reader->timeline));
    bool wants_samples = letters[strspn(letters, "TZ")];
    return wants_samples ? start_sampler(reader, itrace) : NULL;
}

struct etmscope_error *etmscope_reader_open(struct etmscope_capture *capture,
                                            const struct etmscope_reader_options *options,
                                            struct etmscope_reader **reader)
{
    *reader = calloc(1, sizeof(**reader));
    if (!*reader)
        return public_error(error_no_memory());
    (*reader)->handle = capture;
    struct error *error = open_into(*reader, options);
    if (error)
        etmscope_reader_free(TAKE(*reader));
    return public_error(error);
}

void etmscope_reader_free(struct etmscope_reader *reader)
{
    if (!reader)
        return;
    sampler_free(reader->sampler);
    timeline_free(reader->timeline);
    error_free(reader->failure);
    notes_free(&reader->warnings);
    VEC_FREE(&reader->ranges);
    free(reader);
}

static struct etmscope_event *begin_event(struct etmscope_reader *reader,
                                          enum etmscope_event_kind kind, const struct event *event)
{
    reader->event = (struct etmscope_event){
        .size = sizeof(reader->event),
        .kind = kind,
        .privilege = event->privilege,
        .cpu = event->cpu,
        .pid = event->task.pid,
        .tid = event->task.tid,
        .comm = event->task.comm,
        .time_ns = event->time,
        .end_time_ns = event->time,
        .address = event->address,
        .map = public_map(event->map),
    };
    return &reader->event;
}

static struct etmscope_event *begin_flow(struct etmscope_reader *reader,
                                         enum etmscope_event_kind kind, const struct event *event)
{
    struct etmscope_event *out = begin_event(reader, kind, event);
    out->target = event->next_address;
    out->target_map = public_map(event->next_map);
    out->cycles = event->cycles;
    return out;
}

static struct error *give_ranges(struct etmscope_reader *reader, const struct event *event)
{
    TRY(public_ranges_set(&reader->ranges, event->ranges, event->range_count));
    struct etmscope_event *out = begin_flow(reader, ETMSCOPE_EVENT_RANGES, event);
    out->is_start = event->is_start;
    out->end_time_ns = event->end_time;
    out->ranges = reader->ranges.items;
    out->range_count = reader->ranges.count;
    out->instructions = event->instructions;
    return NULL;
}

static void give_exception(struct etmscope_reader *reader, const struct event *event)
{
    struct etmscope_event *out = begin_flow(reader, ETMSCOPE_EVENT_EXCEPTION, event);
    out->exception = event->detail;
    out->exception_number = event->exception_number;
}

static void give_gap(struct etmscope_reader *reader, const struct event *event)
{
    struct etmscope_event *out = begin_event(reader, ETMSCOPE_EVENT_GAP, event);
    out->is_start = event->is_start;
    out->gap = event->detail;
    out->lost_bytes = event->lost_bytes;
}

static void give_recorded(struct etmscope_reader *reader, const struct event *event)
{
    const struct recorded_sample *recorded = event->recorded;
    struct etmscope_event *out = begin_event(reader, ETMSCOPE_EVENT_RECORDED, event);
    out->address = recorded->fields.ip;
    out->period = recorded->fields.period;
    out->name = recorded->attr->name;
    if (recorded->attr->type != ATTR_TYPE_TRACEPOINT)
        return;
    reader->tracepoint = recorded;
    out->payload = recorded->fields.raw.at;
    out->payload_size = recorded->fields.raw.left;
}

static void give_lost(struct etmscope_reader *reader, const struct event *event)
{
    begin_event(reader, ETMSCOPE_EVENT_LOST, event)->lost_records = event->lost_events;
}

static struct error *take_event(struct etmscope_reader *reader)
{
    const struct event *event = NULL;
    TRY(timeline_next(reader->timeline, &event));
    if (!event)
        reader->has_ended = true;
    else if (event->kind == EVENT_RANGES)
        return give_ranges(reader, event);
    else if (event->kind == EVENT_EXCEPTION)
        give_exception(reader, event);
    else if (event->kind == EVENT_GAP)
        give_gap(reader, event);
    else if (event->kind == EVENT_RECORDED)
        give_recorded(reader, event);
    else if (event->kind == EVENT_LOST)
        give_lost(reader, event);
    return NULL;
}

static void give_sample(struct etmscope_reader *reader, enum etmscope_event_kind kind,
                        const struct sample *sample)
{
    struct etmscope_event *out = begin_event(reader, kind, sample->event);
    out->time_ns = out->end_time_ns = sample->time;
    out->address = sample->ip;
    out->map = public_map(sample->map);
    out->period = sample->period;
    if (kind != ETMSCOPE_EVENT_BRANCH)
        return;
    out->target = sample->target;
    out->target_map = public_map(sample->target_map);
    out->branch_flags = sample->flags;
}

static struct error *take_sample(struct etmscope_reader *reader)
{
    const struct sample *sample = NULL;
    TRY(sampler_next(reader->sampler, &sample));
    if (!sample)
        reader->has_ended = true;
    else if (sample->kind == SAMPLE_OF_BRANCH)
        give_sample(reader, ETMSCOPE_EVENT_BRANCH, sample);
    else if (sample->kind == SAMPLE_OF_INSTRUCTION)
        give_sample(reader, ETMSCOPE_EVENT_INSTRUCTION, sample);
    else if (sample->kind == SAMPLE_OF_RECORD)
        give_recorded(reader, sample->event);
    else if (sample->kind == SAMPLE_OF_LOSS)
        give_lost(reader, sample->event);
    else if (sample->event->kind == EVENT_GAP)
        give_gap(reader, sample->event);
    return NULL;
}

static void gather_warnings(struct etmscope_reader *reader)
{
    const struct capture *capture = reader->handle->capture;
    const struct tally *tally = timeline_tally(reader->timeline);
    note_list *warnings = &reader->warnings;
    VEC_FOR (note, &reader->handle->unpacked.notes)
        notes_add(warnings, "%s", *note);
    VEC_FOR (note, &capture->notes)
        notes_add(warnings, "%s", *note);
    diagnose_losses(capture, tally, warnings);
    diagnose_ambiguity(capture, timeline_clock(reader->timeline), tally, warnings);
    diagnose_order(capture, timeline_clock(reader->timeline), tally, warnings);
    if (tally->instructions == 0 && (capture->units.units.count || tally->recorded_samples == 0))
        diagnose_emptiness(capture, tally, warnings);
    VEC_FOR (warning, warnings)
        unpacked_inputs_name_members(&reader->handle->unpacked, warning);
}

struct etmscope_error *etmscope_reader_next(struct etmscope_reader *reader,
                                            const struct etmscope_event **event)
{
    reader->event.kind = 0;
    reader->tracepoint = NULL;
    while (!reader->event.kind && !reader->has_ended && !reader->failure) {
        reader->failure = reader->sampler ? take_sample(reader) : take_event(reader);
        if (reader->has_ended)
            gather_warnings(reader);
    }
    *event = reader->event.kind ? &reader->event : NULL;
    const struct error *failure = reader->failure;
    return failure ? public_error(error_new(failure->code, "%s", failure->message)) : NULL;
}

enum etmscope_time_kind etmscope_reader_time_kind(const struct etmscope_reader *reader)
{
    return (enum etmscope_time_kind)timeline_clock(reader->timeline)->kind;
}

bool etmscope_reader_totals(const struct etmscope_reader *reader, struct etmscope_totals *totals)
{
    const struct tally *tally = timeline_tally(reader->timeline);
    struct losses losses = losses_of(reader->handle->capture, tally);
    char unused[LOSSES_TEXT_SIZE];
    struct etmscope_totals known = {
        .is_whole = reader->has_ended && !losses_describe(&losses, unused),
        .is_cut_off = losses.is_cut_off,
        .is_snapshot = losses.is_snapshot,
        .instructions = tally->instructions,
        .branches = tally->branches,
        .gaps = losses.gaps,
        .lost_records = losses.lost_records,
        .malformed_records = losses.malformed_records,
        .false_instructions = tally_all_false_instructions(tally),
    };
    return sized_struct_write(totals, &known, sizeof(known)) && reader->has_ended;
}

const char *etmscope_reader_warning(const struct etmscope_reader *reader, size_t index)
{
    return index < reader->warnings.count ? reader->warnings.items[index] : NULL;
}

static struct tracepoint_field find_field(const struct etmscope_reader *reader, const char *name)
{
    return tracepoint_field_find(reader->handle->capture->formats, reader->tracepoint->attr->config,
                                 name);
}

bool etmscope_reader_field_number(struct etmscope_reader *reader, const char *field, uint32_t index,
                                  uint64_t *value)
{
    if (!reader->tracepoint)
        return false;
    struct tracepoint_field found = find_field(reader, field);
    return tracepoint_field_element(&found, reader->tracepoint->fields.raw, index, value);
}

bool etmscope_reader_field_string(struct etmscope_reader *reader, const char *field, char *text,
                                  size_t size)
{
    if (!reader->tracepoint || size == 0)
        return false;
    struct tracepoint_field found = find_field(reader, field);
    return tracepoint_field_string(&found, reader->tracepoint->fields.raw, text, size);
}

const char *etmscope_reader_payload_text(struct etmscope_reader *reader)
{
    const struct recorded_sample *tracepoint = reader->tracepoint;
    return tracepoint ? tracepoint_formats_print(reader->handle->capture->formats,
                                                 tracepoint->attr->config, tracepoint->fields.raw)
                      : NULL;
}
