#include "timeline/timeline.h"

#include "timeline/lane.h"
#include "timeline/recorded.h"
#include "timeline/slices.h"

struct timeline {
    const struct capture *capture;
    struct timeline_options options;
    struct clock clock;
    struct tally tally;

    VEC(struct job) jobs;
    struct lane *lanes;
    struct lane_supply supply;
    heap lanes_by_time;
    struct recorded_reader recorded;
    uint64_t next_recorded_time;
    bool is_settled; // the heap's top has its head, and `next_recorded_time` is up to date
    uint64_t now;
    uint64_t events_given;
    uint64_t last_time; // that is wanted

    uint64_t bytes_in_all;
    uint64_t bytes_reported;
};

static bool merges_by_timestamp(const struct timeline *timeline)
{
    return timeline->clock.uses_timestamps && !timeline->options.is_unordered;
}

static int compare_jobs(const void *a, const void *b)
{
    const struct job *first = a;
    const struct job *second = b;
    int order = compare_u64(first->expected_time, second->expected_time);
    if (!order)
        order = compare_u64((uintptr_t)first->stream, (uintptr_t)second->stream);
    return order ? order : compare_u64(first->slice, second->slice);
}

static struct error *add_jobs(struct timeline *timeline, const struct shortcuts *shortcuts,
                              const struct stream *stream, uint64_t *lane_time)
{
    size_t first = 0;
    TRY(shortcuts_first_slice(shortcuts, stream, &first));
    timeline->tally.is_partial |= first > 0;
    const struct stream_place *place = capture_place_of(timeline->capture, stream);
    size_t count = slices_count(stream);
    uint64_t step = (place->latest - place->earliest) / count;
    for (size_t slice = first; slice < count; slice++) {
        uint64_t time =
            merges_by_timestamp(timeline) ? place->earliest + step * slice : place->latest;
        // Sorting by these times must keep each lane's jobs in order.
        *lane_time = max_u64(*lane_time, time);
        TRY_ALLOC(
            VEC_PUSH(&timeline->jobs,
                     (struct job){.stream = stream, .slice = slice, .expected_time = *lane_time}));
    }
    timeline->bytes_in_all += stream->bytes / count * (count - first);
    return NULL;
}

/** Where a lane stands in the merge. Before a stream is decoded, as early as it could be. */
static struct heap_entry lane_entry(const struct timeline *timeline, struct lane *lane)
{
    const struct event *head = lane->head;
    uint64_t index = (uint64_t)(lane - timeline->lanes);
    if (head && !timeline->options.is_unordered) {
        // At one time, what ends comes before what begins: it may be the same thread.
        return (struct heap_entry){
            head->time, {head->tick, (uint64_t)head->is_start << 32 | index}, lane};
    }
    const struct stream *stream = head ? lane->result->stream : lane->next_job->stream;
    const struct stream_place *place = capture_place_of(timeline->capture, stream);
    if (merges_by_timestamp(timeline))
        return (struct heap_entry){
            timeline->capture->is_timed ? place->floor : 0, {0, index}, lane};
    return (struct heap_entry){
        place->latest, {(uint64_t)(stream - timeline->capture->streams.items), index}, lane};
}

static struct error *plan_jobs(struct timeline *timeline, struct decoder *decoder)
{
    const struct capture *capture = timeline->capture;
    struct shortcuts shortcuts = {
        .capture = capture,
        .clock = &timeline->clock,
        .decoder = decoder,
        .filter = timeline->options.filter,
        .past = timeline->options.past,
    };
    shortcuts_prepare(&shortcuts);
    TRY_ALLOC(timeline->lanes = calloc(capture->lane_count + 1, sizeof(*timeline->lanes)));
    VEC_FOR (stream, &capture->streams)
        TRY(add_jobs(timeline, &shortcuts, stream,
                     &timeline->lanes[capture_place_of(capture, stream)->lane].time));
    VEC_SORT(&timeline->jobs, compare_jobs);

    for (size_t i = timeline->jobs.count; i-- > 0;) {
        struct job *job = &timeline->jobs.items[i];
        struct lane *lane = &timeline->lanes[capture_place_of(capture, job->stream)->lane];
        job->next_in_lane = lane->next_job;
        *lane = (struct lane){.next_job = job};
    }
    for (size_t i = 0; i < capture->lane_count; i++) {
        struct lane *lane = &timeline->lanes[i];
        TRY_ALLOC(!lane->next_job ||
                  heap_push(&timeline->lanes_by_time, lane_entry(timeline, lane)));
    }
    return NULL;
}

static struct error *start_decoding(struct timeline *timeline)
{
    const struct capture *capture = timeline->capture;
    const struct timeline_options *options = &timeline->options;
    if (capture->trace_error)
        return error_new(capture->trace_error->code, "%s", capture->trace_error->message);
    VEC_FOR (stream, &capture->streams) {
        if (stream->slices.count)
            TRY(engine_resolve(options->engine, &stream->unit->settings, &(enum engine_kind){0}));
    }

    AUTO(decoder_free) struct decoder *decoder = NULL;
    TRY(decoder_new(options->engine, &decoder));
    TRY(clock_init(&timeline->clock, capture, options->timestamps, !options->is_unordered,
                   decoder));
    TRY(plan_jobs(timeline, decoder));
    struct workers_options workers = {
        .capture = capture,
        .clock = &timeline->clock,
        .engine = options->engine,
        .thread_count = options->thread_count,
        .jobs = timeline->jobs.items,
        .job_count = timeline->jobs.count,
    };
    return workers_start(&workers, &timeline->supply.workers);
}

struct error *timeline_open(const struct capture *capture, const struct timeline_options *options,
                            struct timeline **out)
{
    struct timeline *timeline = calloc(1, sizeof(*timeline));
    TRY_ALLOC(timeline);
    timeline->capture = capture;
    timeline->options = *options;
    timeline->last_time = options->is_unordered ? TIME_NEVER : shortcuts_last_time(options->filter);
    struct error *error = options->skips_trace ? NULL : start_decoding(timeline);
    struct recorded_kinds kinds = {
        .samples = !options->skips_recorded,
        .switches = options->wants_switches,
        .losses = options->wants_losses,
        .skips_maps = options->skips_recorded_maps,
    };
    if (!error && (kinds.samples || kinds.switches || kinds.losses))
        error = recorded_reader_init(&timeline->recorded, capture, kinds);
    if (error)
        timeline_free(timeline);
    else
        *out = timeline;
    return error;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    workers_free(timeline->supply.workers);
    for (size_t i = 0; timeline->lanes && i < timeline->capture->lane_count; i++)
        job_result_free(timeline->lanes[i].result);
    VEC_FOR (spent, &timeline->supply.spent)
        job_result_free(spent->item);
    VEC_FREE(&timeline->supply.spent);
    free(timeline->lanes);
    VEC_FREE(&timeline->lanes_by_time);
    VEC_FREE(&timeline->jobs);
    recorded_reader_free(&timeline->recorded);
    tally_free(&timeline->tally);
    clock_free(&timeline->clock);
    free(timeline);
}

static void requeue_top(struct timeline *timeline, struct lane *lane)
{
    if (lane->head || lane->next_job)
        heap_replace_top(&timeline->lanes_by_time, lane_entry(timeline, lane));
    else
        heap_pop(&timeline->lanes_by_time);

    const struct timeline_options *options = &timeline->options;
    if (options->on_progress && timeline->bytes_reported != timeline->supply.bytes_done) {
        timeline->bytes_reported = timeline->supply.bytes_done;
        options->on_progress(options->progress_context, timeline->bytes_reported,
                             timeline->bytes_in_all);
    }
}

static struct error *settle(struct timeline *timeline)
{
    if (timeline->is_settled)
        return NULL;
    TRY(recorded_reader_peek(&timeline->recorded, &timeline->next_recorded_time));
    const struct heap_entry *top;
    while ((top = heap_top(&timeline->lanes_by_time)) && !((struct lane *)top->item)->head) {
        struct lane *lane = top->item;
        if (merges_by_timestamp(timeline))
            lane->time = max_u64(lane->time, top->time);
        TRY(lane_open_stream(lane, &timeline->supply));
        requeue_top(timeline, lane);
    }
    timeline->is_settled = true;
    return NULL;
}

/** The lane whose head comes next, or NULL if it is a recorded sample's turn or the end. */
static struct lane *next_lane(const struct timeline *timeline)
{
    const struct heap_entry *top = heap_top(&timeline->lanes_by_time);
    if (!top)
        return NULL;
    struct lane *lane = top->item;
    if (!timeline->recorded.by_time.count || top->time < timeline->next_recorded_time)
        return lane;
    // At one time, a system call's tracepoints come between the stop and the restart around them.
    bool is_restart = lane->head->is_start && timeline->clock.uses_timestamps;
    return top->time == timeline->next_recorded_time && !is_restart ? lane : NULL;
}

struct error *timeline_peek(struct timeline *timeline, uint64_t *time)
{
    TRY(settle(timeline));
    const struct lane *lane = next_lane(timeline);
    *time = max_u64(lane ? lane->head->time : timeline->next_recorded_time, timeline->now);
    return NULL;
}

static void release_spent(struct timeline *timeline, uint64_t time)
{
    heap *spent = &timeline->supply.spent;
    while (spent->count && heap_top(spent)->time <= time) {
        workers_release(timeline->supply.workers, heap_top(spent)->item);
        heap_pop(spent);
    }
}

struct error *timeline_next(struct timeline *timeline, const struct event **out)
{
    uint64_t time;
    TRY(timeline_peek(timeline, &time));
    release_spent(timeline, timeline->options.is_unordered ? TIME_NEVER : time);
    struct lane *lane = next_lane(timeline);
    struct event *event = NULL;
    if (unlikely(time > timeline->last_time)) {
        timeline->tally.is_partial |= timeline->lanes_by_time.count > 0;
    } else if (lane) {
        TRY(lane_pop(lane, &timeline->supply, timeline->now, &event));
        event->number = ++timeline->events_given;
        requeue_top(timeline, lane);
    } else if (timeline->recorded.by_time.count) {
        event = recorded_reader_pop(&timeline->recorded);
    }
    timeline->tally.bad_timestamps = timeline->supply.bad_timestamps;
    timeline->tally.malformed_samples = timeline->recorded.malformed;
    *out = event;
    if (!event)
        return NULL;
    timeline->is_settled = false;
    if (!timeline->options.is_unordered)
        timeline->now = time;
    return tally_add(&timeline->tally, event);
}

struct error *timeline_visit(struct timeline *timeline, event_visitor_fn *visit, void *context)
{
    for (;;) {
        const struct event *event = NULL;
        TRY(timeline_next(timeline, &event));
        if (!event)
            return NULL;
        if (visit)
            TRY(visit(context, event));
    }
}

struct error *timeline_drain(struct timeline *timeline)
{
    return timeline_visit(timeline, NULL, NULL);
}

struct workers *timeline_workers(const struct timeline *timeline)
{
    return timeline->supply.workers;
}

const struct clock *timeline_clock(const struct timeline *timeline)
{
    return &timeline->clock;
}

const struct tally *timeline_tally(const struct timeline *timeline)
{
    return &timeline->tally;
}
