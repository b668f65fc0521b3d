#include "timeline/recorded.h"

#define RUN_READ_AHEAD (32 * KIB)

static struct heap_entry entry_for(const struct recorded_reader *reader, struct run_reader *run,
                                   uint64_t time)
{
    return (struct heap_entry){.time = time, .ties = {(uint64_t)(run - reader->runs)}, .item = run};
}

struct error *recorded_reader_init(struct recorded_reader *reader, const struct capture *capture)
{
    *reader = (struct recorded_reader){.capture = capture};
    TRY_ALLOC(reader->runs = calloc(capture->sample_runs.count + 1, sizeof(*reader->runs)));
    for (size_t i = 0; i < capture->sample_runs.count; i++) {
        const struct sample_run *run = &capture->sample_runs.items[i];
        reader->runs[i] = (struct run_reader){
            .run = run,
            .reader = record_reader_over(run->records, RUN_READ_AHEAD),
            .record_number = run->first_time - 1,
        };
        TRY_ALLOC(
            heap_push(&reader->by_time, entry_for(reader, &reader->runs[i], run->first_time)));
    }
    return NULL;
}

/** Moves the run at the top of the heap to its next sample. */
static struct error *advance_top(struct recorded_reader *reader)
{
    const struct capture *capture = reader->capture;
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
        if (record.type != RECORD_SAMPLE)
            continue;

        struct record_origin origin = perf_record_origin(&record, &capture->file->attrs);
        if (!origin.attr || !perf_sample_parse(record.body, origin.attr, &run->sample.fields)) {
            reader->malformed++;
            continue;
        }
        run->sample.attr = origin.attr;
        run->sample.fields.cpu = origin.cpu;
        run->misc = record.misc;
        heap_replace_top(
            &reader->by_time,
            entry_for(reader, run, capture->is_timed ? origin.time : run->record_number));
        return NULL;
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
    const struct perf_sample *fields = &run->sample.fields;
    const struct machine *machine = reader->capture->machine;
    const struct thread *thread = machine_find_thread(machine, fields->tid, top->time);
    enum privilege privilege = privilege_of(run->misc);
    reader->event = (struct event){
        .kind = EVENT_RECORDED,
        .privilege = (uint8_t)privilege,
        .cpu = fields->cpu,
        .task = {fields->pid, fields->tid, thread_comm_at(thread, top->time)},
        .time = top->time,
        .end_time = top->time,
        .address = fields->ip,
        .recorded = &run->sample,
    };
    if (privilege != PRIVILEGE_GUEST)
        reader->event.map =
            machine_find_map(machine, thread, privilege == PRIVILEGE_KERNEL, fields->ip, top->time);
    reader->top_is_spent = true;
    return &reader->event;
}

void recorded_reader_free(struct recorded_reader *reader)
{
    VEC_FOR (entry, &reader->by_time)
        record_reader_free(&((struct run_reader *)entry->item)->reader);
    VEC_FREE(&reader->by_time);
    free(reader->runs);
}
