#include "export/views/perfetto.h"

#include "analysis/stacks/stacks.h"
#include "export/views/perfetto_packets.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NAME_SIZE = 256
};

struct thread_track {
    uint64_t id;
    struct task task;
    int32_t cpu;
    bool is_described; // with its present name

    VEC(const char *) slices; // of the frames that the filter chooses, as far as they are shown
    size_t depth;             // how many such frames there are
    uint64_t position;        // on the axis, of the latest change
    bool passes;              // by its IDs, name and CPU
    size_t edges_passed;      // starts and ends of the filter's spans of time
    bool is_open;             // its slices have begun in the file, and not ended
};

struct exporter {
    const struct perfetto_options *options;
    bool has_durations;
    struct perfetto_packets *packets;
    struct stacks stacks;
    VEC(struct thread_track *) tracks;
    struct table tracks_by_task;
    struct names names;
    uint64_t slice_count;
};

static struct error *describe(struct exporter *exporter, struct thread_track *track)
{
    const struct task *task = &track->task;
    const char *comm = task->comm ? task->comm : UNKNOWN_NAME;
    const char *unit = exporter->has_durations ? "" : " (1 ns = 1 instruction)";
    char name[NAME_SIZE];
    struct perfetto_track description = {.id = track->id, .name = name};
    if (task->tid > 0 && task->pid > 0) {
        description.pid = task->pid;
        description.tid = task->tid;
        snprintf(name, sizeof(name), "%.128s%s", comm, unit);
    } else if (task->tid > 0) {
        snprintf(name, sizeof(name), "%.128s %" PRId32 "%s", comm, task->tid, unit);
    } else if (track->cpu >= 0) {
        snprintf(name, sizeof(name), "%.128s on CPU %" PRId32 "%s", comm, track->cpu, unit);
    } else {
        snprintf(name, sizeof(name), "%.128s%s", comm, unit);
    }
    track->is_described = true;
    // A process takes its first thread's name, and the ID that is kept free after that one's.
    if (description.pid && task->tid == task->pid)
        TRY(perfetto_describe(exporter->packets,
                              &(struct perfetto_track){track->id + 1, task->pid, 0, comm}));
    return perfetto_describe(exporter->packets, &description);
}

/** One for each stack. NULL if there is no memory. */
static struct thread_track *track_for(struct exporter *exporter, const struct event *event)
{
    struct thread_key key = event_thread_key(event);
    struct thread_track *track = table_get(&exporter->tracks_by_task, key.ids, key.cpu);
    if (track)
        return track;
    track = VEC_RESERVE(&exporter->tracks, 1) ? calloc(1, sizeof(*track)) : NULL;
    if (!track)
        return NULL;
    *track = (struct thread_track){.id = 2 * exporter->tracks.count + 1, .cpu = event->cpu};
    exporter->tracks.items[exporter->tracks.count++] = track;
    return table_put(&exporter->tracks_by_task, key.ids, key.cpu, track) ? track : NULL;
}

static void name_track(struct thread_track *track, const struct event *event)
{
    track->is_described &= track->task.comm == event->task.comm;
    track->task = event->task;
}

static struct error *write_event(struct exporter *exporter, struct thread_track *track,
                                 struct perfetto_event event)
{
    if (unlikely(!track->is_described))
        TRY(describe(exporter, track));
    event.track_id = track->id;
    return perfetto_write(exporter->packets, &event);
}

/** Begins a slice at the track's position, or with a NULL @name ends one. */
static struct error *write_edge(struct exporter *exporter, struct thread_track *track,
                                const char *name)
{
    exporter->slice_count += name != NULL;
    return write_event(exporter, track,
                       (struct perfetto_event){.kind = name ? PERFETTO_BEGIN : PERFETTO_END,
                                               .time_ns = track->position,
                                               .name = name});
}

/** Begins or ends the slices of the whole stack, if the thread has entered or left the filter. */
static struct error *apply_filter(struct exporter *exporter, struct thread_track *track)
{
    bool is_in_time = exporter->options->filter->times.count == 0 || track->edges_passed % 2;
    if (track->is_open == (track->passes && is_in_time))
        return NULL;
    track->is_open = !track->is_open;
    VEC_FOR (name, &track->slices)
        TRY(write_edge(exporter, track, track->is_open ? *name : NULL));
    return NULL;
}

/** Where @time lies on the axis. It is not beyond the event that @stack is in, if it is in one. */
static uint64_t position_of(const struct exporter *exporter, const struct thread_stack *stack,
                            uint64_t time)
{
    if (exporter->has_durations)
        return time;
    if (!stack->event || stack->event->kind != EVENT_RANGES)
        return stack->instructions;
    return stack->instructions_before_event + event_count_before(stack->event, time);
}

/** Brings a track up to where its stack is, past any edges of the filter's spans of time. */
static struct error *catch_up(struct exporter *exporter, const struct thread_stack *stack)
{
    struct thread_track *track = stack->mark;
    const interval_list *times = &exporter->options->filter->times;
    uint64_t now = exporter->has_durations ? stack->time : stack->instructions;
    while (track->edges_passed < 2 * times->count) {
        const struct interval *span = &times->items[track->edges_passed / 2];
        uint64_t edge = track->edges_passed % 2 ? add_saturating(span->last, 1) : span->first;
        if (edge > stack->time)
            break;
        track->edges_passed++;
        track->position = clamp_u64(position_of(exporter, stack, edge), track->position, now);
        TRY(apply_filter(exporter, track));
    }
    track->position = now;
    return NULL;
}

static bool is_chosen(const struct filter *filter, const struct frame *frame)
{
    return filter_passes_map(filter, frame->map) &&
           filter_passes_symbol(filter, frame->function->symbol);
}

static struct error *on_enter(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    (void)cause;
    struct exporter *exporter = context;
    if (!stack->mark)
        TRY_ALLOC(stack->mark = track_for(exporter, stack->event));
    struct thread_track *track = stack->mark;
    struct frame *frame = stack_top(stack);
    frame->mark = is_chosen(exporter->options->filter, frame) ? track : NULL;
    size_t max_frames = exporter->options->max_frames;
    if (!frame->mark || track->depth++ > max_frames)
        return NULL;
    TRY(catch_up(exporter, stack));
    TRY(apply_filter(exporter, track));
    const char *name = track->depth > max_frames ? "[deeper]" : frame->function->name;
    TRY_ALLOC(VEC_PUSH(&track->slices, name));
    return track->is_open ? write_edge(exporter, track, name) : NULL;
}

static struct error *on_leave(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    (void)cause;
    struct exporter *exporter = context;
    struct thread_track *track = stack_top(stack)->mark;
    if (!track || --track->depth > exporter->options->max_frames)
        return NULL;
    TRY(catch_up(exporter, stack));
    track->slices.count--;
    return track->is_open ? write_edge(exporter, track, NULL) : NULL;
}

static bool shows_instant(const struct filter *filter, const struct event *event)
{
    bool is_in_time = filter->times.count == 0;
    VEC_FOR (span, &filter->times)
        is_in_time |= event->time >= span->first && event->time <= span->last;
    return is_in_time && filter_passes_task(filter, event);
}

static struct error *write_instant(struct exporter *exporter, const struct event *event,
                                   struct perfetto_event instant)
{
    struct thread_track *track = track_for(exporter, event);
    TRY_ALLOC(track);
    name_track(track, event);
    instant.kind = PERFETTO_INSTANT;
    instant.time_ns = exporter->has_durations ? event->time : track->position;
    TRY_ALLOC(instant.name = names_intern(&exporter->names, instant.name));
    return write_event(exporter, track, instant);
}

static struct error *write_tracepoint(struct exporter *exporter, const struct event *event)
{
    const struct perf_attr *attr = event->recorded->attr;
    struct tracepoint_formats *formats = exporter->options->capture->formats;
    char name[NAME_SIZE];
    if (!tracepoint_formats_name(formats, attr->config, name, sizeof(name)))
        snprintf(name, sizeof(name), "%s", attr->name ? attr->name : "tracepoint");
    struct perfetto_argument fields[MAX_ARGUMENTS];
    size_t count = perfetto_arguments_of_tracepoint(formats, attr->config,
                                                    event->recorded->fields.raw, fields);
    return write_instant(
        exporter, event,
        (struct perfetto_event){.name = name, .arguments = fields, .argument_count = count});
}

static struct error *write_gap(struct exporter *exporter, const struct event *event)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof(name), "gap: %s", gap_reason_name(event->detail));
    const struct perfetto_argument facts[] = {
        {.name = "cpu", .kind = ARGUMENT_SIGNED, .number = (uint64_t)event->cpu},
        {.name = "address", .kind = ARGUMENT_ADDRESS, .number = event->address},
    };
    size_t count = ARRAY_SIZE(facts) - (event->address == 0);
    return write_instant(
        exporter, event,
        (struct perfetto_event){.name = name, .arguments = facts, .argument_count = count});
}

static struct error *write_loss(struct exporter *exporter, const struct event *event)
{
    const struct perfetto_argument facts[] = {
        {.name = "cpu", .kind = ARGUMENT_SIGNED, .number = (uint64_t)event->cpu},
        {.name = "count", .kind = ARGUMENT_SIGNED, .number = event->lost_events},
    };
    struct event unowned = *event; // it goes on its CPU's track
    unowned.task = (struct task){.pid = NO_THREAD, .tid = NO_THREAD};
    return write_instant(exporter, &unowned,
                         (struct perfetto_event){.name = "lost events",
                                                 .arguments = facts,
                                                 .argument_count = ARRAY_SIZE(facts)});
}

static struct error *take_trace(struct exporter *exporter, const struct event *event)
{
    struct thread_track *track = track_for(exporter, event);
    TRY_ALLOC(track);
    // A thread leaves the filter where it last ran, and enters it where it runs next.
    bool passes = filter_passes_task(exporter->options->filter, event);
    track->passes &= passes;
    TRY(apply_filter(exporter, track));
    if (passes)
        name_track(track, event);
    if (track->slices.count == 0)
        track->passes = passes;

    struct thread_stack *stack = NULL;
    TRY(stacks_take_part(&exporter->stacks, event, 0, &stack));
    stack->mark = track;
    TRY(catch_up(exporter, stack));
    track->passes = passes;
    TRY(apply_filter(exporter, track));
    TRY(stacks_take_part(&exporter->stacks, event, event->range_count, &stack));
    TRY(catch_up(exporter, stack));
    return stacks_take(&exporter->stacks, event);
}

static struct error *take_event(void *context, const struct event *event)
{
    struct exporter *exporter = context;
    const struct filter *filter = exporter->options->filter;
    if (!event_is_from_record(event))
        TRY(take_trace(exporter, event));
    if (event->kind == EVENT_GAP && event->is_start && shows_instant(filter, event))
        return write_gap(exporter, event);
    if (event->kind == EVENT_LOST && filter_passes_loss(filter, event))
        return write_loss(exporter, event);
    if (event->kind == EVENT_RECORDED && event->recorded->attr->type == ATTR_TYPE_TRACEPOINT &&
        shows_instant(filter, event))
        return write_tracepoint(exporter, event);
    return NULL;
}

static void exporter_free(struct exporter *exporter)
{
    VEC_FOR (track, &exporter->tracks) {
        VEC_FREE(&(*track)->slices);
        free(*track);
    }
    VEC_FREE(&exporter->tracks);
    table_free(&exporter->tracks_by_task);
    names_free(&exporter->names);
    stacks_free(&exporter->stacks);
    perfetto_packets_free(exporter->packets);
}

struct error *perfetto_export(struct timeline *timeline, const struct perfetto_options *options,
                              struct output *output, uint64_t *slices)
{
    struct exporter exporter = {
        .options = options,
        .has_durations = timeline_clock(timeline)->kind == TIME_EXACT,
        .stacks.listener = {&exporter, on_enter, on_leave},
    };
    struct error *error = perfetto_packets_new(output, &exporter.packets);
    if (!error)
        error = timeline_visit(timeline, take_event, &exporter);
    if (!error)
        error = stacks_finish(&exporter.stacks);
    *slices = exporter.slice_count;
    exporter_free(&exporter);
    return error;
}
