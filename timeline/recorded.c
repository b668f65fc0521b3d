#include "timeline/recorded.h"

#define RUN_READ_AHEAD (32 * KIB)

struct error *recorded_reader_init(struct recorded_reader *reader, const struct capture *capture,
                                   struct recorded_kinds wanted)
{
    *reader = (struct recorded_reader){.capture = capture, .wanted = wanted};
    TRY_ALLOC(reader->runs = calloc(capture->sample_runs.count + 1, sizeof(*reader->runs)));
    for (size_t i = 0; i < capture->sample_runs.count; i++) {
        const struct sample_run *run = &capture->sample_runs.items[i];
        reader->runs[i] = (struct run_reader){
            .run = run,
            .reader = record_reader_over(run->records, RUN_READ_AHEAD),
            .record_number = run->first_time - 1,
        };
        struct heap_entry entry = {.time = run->first_time, .ties = {i}, .item = &reader->runs[i]};
        TRY_ALLOC(heap_push(&reader->by_time, entry));
    }
    return NULL;
}

static struct recorded_switch read_switch(const struct perf_record *record)
{
    struct recorded_switch switched = {
        .is_out = record->misc & MISC_SWITCH_OUT,
        .is_preempted = record->misc & MISC_SWITCH_PREEMPT,
        .is_cpu_wide = record->type == RECORD_SWITCH_CPU_WIDE,
        .other = {NO_THREAD, NO_THREAD},
    };
    struct cursor body = record->body;
    if (switched.is_cpu_wide) {
        switched.other.pid = cursor_i32(&body);
        switched.other.tid = cursor_i32(&body);
    }
    return switched;
}

static bool is_wanted(struct recorded_kinds wanted, uint32_t type, enum event_kind *kind)
{
    switch (type) {
    case RECORD_SAMPLE:
        *kind = EVENT_RECORDED;
        return wanted.samples;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        *kind = EVENT_SWITCH;
        return wanted.switches;
    case RECORD_LOST:
        *kind = EVENT_LOST;
        return wanted.losses;
    default:
        return false;
    }
}

/** False if @record is not wanted, or is too short. */
static bool read_record(struct recorded_reader *reader, struct run_reader *run,
                        const struct perf_record *record)
{
    if (!is_wanted(reader->wanted, record->type, &run->kind))
        return false;
    perf_record_read_origin(record, run->run->attrs, &run->origin);
    run->sample.misc = record->misc;
    if (run->kind == EVENT_SWITCH) {
        run->switched = read_switch(record);
        return true;
    }
    if (run->kind == EVENT_LOST) {
        struct cursor body = record->body;
        cursor_u64(&body); // the event's ID
        run->lost_events = cursor_u64(&body);
        return !body.overrun;
    }
    run->sample.attr = run->origin.attr;
    bool is_whole =
        run->origin.attr && perf_sample_parse(record->body, run->origin.attr, &run->sample.fields);
    if (unlikely(!is_whole))
        reader->malformed++;
    return is_whole;
}

/** Moves the run at the top of the heap to its next wanted record. */
static struct error *advance_top(struct recorded_reader *reader)
{
    struct run_reader *run = heap_top(&reader->by_time)->item;
    run->is_open = true;
    for (;;) {
        struct perf_record record;
        bool found;
        TRY(record_reader_next(&run->reader, &record, &found));
        if (!found) {
            record_reader_free(&run->reader);
            heap_pop(&reader->by_time);
            return NULL;
        }
        run->record_number++;
        if (read_record(reader, run, &record)) {
            uint64_t time = reader->capture->is_timed ? run->origin.time : run->record_number;
            heap_retime_top(&reader->by_time, time);
            return NULL;
        }
    }
}

struct error *recorded_reader_peek(struct recorded_reader *reader, uint64_t *time)
{
    if (reader->top_is_spent)
        TRY(advance_top(reader));
    reader->top_is_spent = false;
    const struct heap_entry *top;
    while ((top = heap_top(&reader->by_time)) && !((const struct run_reader *)top->item)->is_open)
        TRY(advance_top(reader));
    *time = top ? top->time : TIME_NEVER;
    return NULL;
}

static enum privilege privilege_of(uint16_t misc)
{
    if (misc_is_guest(misc))
        return PRIVILEGE_GUEST;
    return misc_is_kernel(misc) ? PRIVILEGE_KERNEL : PRIVILEGE_USER;
}

struct event *recorded_reader_pop(struct recorded_reader *reader)
{
    const struct heap_entry *top = heap_top(&reader->by_time);
    const struct run_reader *run = top->item;
    const struct record_origin *origin = &run->origin;
    const struct machine *machine = reader->capture->machine;
    const struct thread *thread = machine_find_thread(machine, origin->tid, top->time);
    struct event *event = &reader->event;
    // By members, since clearing a whole event for each record is slow. The others stay zero.
    event->kind = (uint8_t)run->kind;
    event->privilege = (uint8_t)privilege_of(run->sample.misc);
    event->cpu = origin->cpu;
    event->task.pid = origin->pid;
    event->task.tid = origin->tid;
    event->task.comm = thread_comm_at(thread, top->time);
    event->task.cgroup = thread_cgroup_at(thread, top->time);
    event->time = event->end_time = top->time;
    event->address = event->lost_events = 0;
    event->map = NULL;
    event->recorded = NULL;
    reader->top_is_spent = true;
    if (run->kind == EVENT_LOST) {
        event->lost_events = run->lost_events;
        return event;
    }
    if (run->kind == EVENT_SWITCH) {
        event->switched = &run->switched;
        return event;
    }
    event->recorded = &run->sample;
    event->address = run->sample.fields.ip;
    if (event->privilege != PRIVILEGE_GUEST && !reader->wanted.skips_maps)
        event->map = machine_find_map(machine, thread, event->privilege == PRIVILEGE_KERNEL,
                                      event->address, top->time);
    return event;
}

void recorded_reader_free(struct recorded_reader *reader)
{
    VEC_FOR (entry, &reader->by_time)
        record_reader_free(&((struct run_reader *)entry->item)->reader);
    VEC_FREE(&reader->by_time);
    free(reader->runs);
}

struct error *recorded_visit_samples(const struct capture *capture, event_visitor_fn *visit,
                                     void *context)
{
    struct recorded_reader reader;
    struct error *error =
        recorded_reader_init(&reader, capture, (struct recorded_kinds){.samples = true});
    while (!error) {
        uint64_t time = TIME_NEVER;
        error = recorded_reader_peek(&reader, &time);
        if (error || time == TIME_NEVER)
            break;
        error = visit(context, recorded_reader_pop(&reader));
    }
    recorded_reader_free(&reader);
    return error;
}
