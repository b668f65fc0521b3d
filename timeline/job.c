#include "timeline/job.h"

#include "timeline/slices.h"

#define NO_BREAK SIZE_MAX

/** Turns the decoder's output into events. */
struct builder {
    const struct job_runner *runner;
    struct job_result *result;
    struct event blank; // what all of the job's events have in common
    const struct stream_place *place;
    bool is_paused;
    uint64_t carried_cycles;

    uint64_t latest_believed;
    uint64_t last_timestamp;
    uint64_t last_time;
    size_t undated;  // the first event that no timestamp has followed yet
    size_t break_at; // the first of those that a pause, gap or switch parts from the last timestamp
};

static struct event *last_event(const struct builder *builder)
{
    return builder->result->events.count ? VEC_LAST(&builder->result->events) : NULL;
}

static void mark_break(struct builder *builder)
{
    if (builder->break_at == NO_BREAK)
        builder->break_at = builder->result->events.count;
}

static void date_at(struct builder *builder, size_t end, uint64_t timestamp, uint64_t time)
{
    for (; builder->undated < end; builder->undated++) {
        struct event *event = &builder->result->events.items[builder->undated];
        event->time = event->end_time = time;
        event->tick = timestamp;
    }
}

static uint64_t instructions_of(const struct event *event)
{
    return event->kind == EVENT_RANGES ? event->instructions : 0;
}

/** Spreads the undated events from the last timestamp up to @time, by their instructions. */
static void date_evenly(struct builder *builder, uint64_t time)
{
    struct event *events = builder->result->events.items;
    size_t end = builder->result->events.count;
    struct event whole = {.time = builder->last_time, .end_time = time};
    for (size_t i = builder->undated; i < end; i++)
        whole.instructions += instructions_of(&events[i]);

    uint64_t done = 0;
    uint64_t now = whole.instructions ? whole.time : time;
    if (whole.instructions && end - builder->undated > 1)
        event_set_pace(&whole);
    for (; builder->undated < end; builder->undated++) {
        struct event *event = &events[builder->undated];
        event->tick = builder->last_timestamp;
        event->time = now;
        done += instructions_of(event);
        if (done)
            now = done == whole.instructions ? time : event_time_of(&whole, done - 1);
        event->end_time = now;
    }
}

/**
 * A timestamp dates what came before it. Across a break nothing is estimated: what ended there
 * keeps the last timestamp and what began there takes this one, so a thread that moves to another
 * CPU cannot overtake itself.
 */
static void take_timestamp(struct builder *builder, uint64_t timestamp)
{
    const struct clock *clock = builder->runner->clock;
    if (!clock->uses_timestamps)
        return;
    uint64_t time = clock_time_of(clock, timestamp);
    // Trace has no checksum, and one flipped bit would hold a CPU's time in the future for good.
    if (timestamp < builder->last_timestamp || time > builder->latest_believed) {
        builder->result->bad_timestamps++;
        return;
    }
    time = max_u64(time, builder->last_time);
    if (!builder->last_timestamp)
        builder->break_at = 0;
    if (builder->break_at == NO_BREAK) {
        date_evenly(builder, time);
    } else {
        date_at(builder, builder->break_at, builder->last_timestamp, builder->last_time);
        date_at(builder, builder->result->events.count, timestamp, time);
    }
    builder->break_at = NO_BREAK;
    builder->last_timestamp = timestamp;
    builder->last_time = time;
}

static void take_pause(struct builder *builder, uint64_t address)
{
    struct event *last = last_event(builder);
    if (!builder->is_paused && last) {
        last->next_address = address;
    } else if (!builder->is_paused) {
        builder->result->begins_with_pause = true;
        builder->result->leading_pause_address = address;
    }
    builder->is_paused = true;
    mark_break(builder);
}

static void take_cycles(struct builder *builder, uint64_t cycles)
{
    struct event *last = last_event(builder);
    if (builder->is_paused)
        builder->carried_cycles += cycles;
    else if (last)
        last->cycles += cycles;
    else
        builder->result->leading_cycles += cycles;
}

static struct error *add_event(struct builder *builder, const struct flow_event *flow)
{
    const struct scope *scope = flow->scope;
    const struct event *last = last_event(builder);
    if (last && last->task.tid != scope->tid)
        mark_break(builder);

    TRY_ALLOC(VEC_PUSH(&builder->result->events, builder->blank));
    struct event *event = VEC_LAST(&builder->result->events);
    event->map = flow->origin;
    bool is_in_kernel = scope->may_be_kernel && event->map && image_is_in_kernel(event->map->image);
    event->privilege = (uint8_t)(is_in_kernel ? PRIVILEGE_KERNEL : scope->privilege);
    event->task = (struct task){.pid = scope->pid, .tid = scope->tid};
    event->is_start = builder->is_paused;
    event->detail = (uint8_t)flow->detail;
    event->exception_number = flow->exception_number;
    event->address = flow->value;
    event->instructions = flow->size;
    event->branches = flow->branches;
    event->cycles = builder->carried_cycles;
    builder->is_paused = false;
    builder->carried_cycles = 0;

    if (flow->kind == FLOW_RANGES) {
        event->kind = EVENT_RANGES;
        event->ranges = &builder->result->flow.ranges.items[flow->first_range];
        event->range_count = flow->range_count;
        event->address = event->ranges->start;
    } else if (flow->kind == FLOW_EXCEPTION) {
        event->kind = EVENT_EXCEPTION;
    } else {
        event->kind = EVENT_GAP;
        if (map_is_unknown_target(event->map, event->address))
            event->address = 0;
        mark_break(builder);
    }
    return NULL;
}

/** A thread's name is the one that it had when it ran the event's code. */
static void name_threads(const struct builder *builder)
{
    const struct machine *machine = builder->runner->capture->machine;
    const struct stream_place *place = builder->place;
    bool is_exact = builder->runner->clock->kind == TIME_EXACT;
    VEC_FOR (event, &builder->result->events) {
        uint64_t time =
            is_exact ? clamp_u64(event->time, place->floor, place->latest) : place->latest;
        if (event->map)
            time = clamp_u64(time, event->map->from, event->map->until - 1);
        const struct thread *thread = machine_find_thread(machine, event->task.tid, time);
        event->task.comm = thread_comm_at(thread, time);
        if (machine->cgroups.has_members)
            event->task.cgroup = thread_cgroup_at(thread, time);
    }
}

/** Dates the events that no timestamp follows. */
static void date_rest(struct builder *builder, bool ends_stream)
{
    const struct job_runner *runner = builder->runner;
    if (!runner->clock->uses_timestamps)
        return;
    size_t count = builder->result->events.count;
    // The AUX record stands in for the timestamp that would have dated a last restart.
    size_t restart = builder->last_timestamp ? (size_t)min_u64(builder->break_at, count) : 0;
    date_at(builder, ends_stream && runner->capture->is_timed ? restart : count,
            builder->last_timestamp, builder->last_time);
    date_at(builder, count, builder->last_timestamp,
            max_u64(builder->place->latest, builder->last_time));
}

/** Inlined, it would put the blank event together again for each copy. */
NOT_INLINED static struct error *build_events(struct builder *builder, bool ends_stream)
{
    struct job_result *result = builder->result;
    VEC_FOR (flow, &result->flow.events) {
        if (flow->kind == FLOW_TIMESTAMP)
            take_timestamp(builder, flow->value);
        else if (flow->kind == FLOW_PAUSE)
            take_pause(builder, flow->value);
        else if (flow->kind == FLOW_CYCLES)
            take_cycles(builder, flow->value);
        else
            TRY(add_event(builder, flow));
    }
    date_rest(builder, ends_stream);
    result->ends_with_pause = builder->is_paused;
    builder->is_paused = false;
    take_cycles(builder, builder->carried_cycles); // no event has come to carry them
    return NULL;
}

/** Bytes that are known to be lost without decoding them. */
static struct error *build_loss(struct builder *builder, const struct stream *stream)
{
    const struct thread *thread = machine_find_thread(builder->runner->capture->machine,
                                                      stream->piece->tid, stream->piece->time);
    struct event gap = builder->blank;
    gap.kind = EVENT_GAP;
    gap.detail = (uint8_t)stream->loss;
    gap.lost_bytes = stream->bytes;
    gap.task = (struct task){.pid = thread ? thread->process->pid : -1, .tid = stream->piece->tid};
    TRY_ALLOC(VEC_PUSH(&builder->result->events, gap));
    return NULL;
}

/** An event's time until a timestamp says better. The lane keeps it from going back. */
static struct event blank_event(const struct job_runner *runner, const struct stream *stream)
{
    const struct stream_place *place = capture_place_of(runner->capture, stream);
    struct event event = {.trace_id = stream->trace_id, .cpu = stream->cpu, .lane = place->lane};
    if (!runner->clock->uses_timestamps) {
        event.time = event.end_time = place->latest;
        event.tick = (uint64_t)(stream - runner->capture->streams.items);
    }
    return event;
}

struct error *job_run(struct job_runner *runner, const struct stream *stream, size_t slice,
                      struct job_result *result)
{
    *result = (struct job_result){.stream = stream, .flow = result->flow, .events = result->events};
    result->events.count = 0;
    struct builder builder = {
        .runner = runner,
        .result = result,
        .blank = blank_event(runner, stream),
        .place = capture_place_of(runner->capture, stream),
        .latest_believed = clock_latest_in(runner->clock, runner->capture, stream),
        .break_at = NO_BREAK,
    };
    if (stream->loss != GAP_NONE) {
        TRY(build_loss(&builder, stream));
    } else {
        struct decoder_input input;
        TRY(slices_read(stream, slice, &runner->bytes, &input));
        if (input.size == 0)
            return NULL;
        struct decoder_host host =
            scopes_begin(&runner->scopes, runner->capture, runner->clock, stream);
        TRY(decoder_run(runner->decoder, &input, &host, &result->flow));
        TRY(build_events(&builder, input.next_part == input.size));
    }
    name_threads(&builder);
    return NULL;
}

void job_runner_free(struct job_runner *runner)
{
    decoder_free(runner->decoder);
    scopes_free(&runner->scopes);
    VEC_FREE(&runner->bytes);
}

void job_result_free(struct job_result *result)
{
    if (!result)
        return;
    decoder_output_free(&result->flow);
    VEC_FREE(&result->events);
    free(result);
}
