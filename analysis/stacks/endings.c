#include "analysis/stacks/endings.h"

struct itrace endings_itrace(void)
{
    return (struct itrace){.wants_branches = true, .wants_gaps = true, .wants_event_ends = true};
}

static struct error *ending_for(struct endings *endings, const struct event *event,
                                struct ending **ending)
{
    struct thread_key key = endings->options.is_per_cpu
                                ? (struct thread_key){.cpu = (uint64_t)event->cpu}
                                : event_thread_key(event);
    size_t number = table_get_number(&endings->indexes, key.ids, key.cpu);
    if (!number) {
        number = endings->list.count + 1;
        TRY_ALLOC(VEC_PUSH(&endings->list, (struct ending){0}) &&
                  table_put_number(&endings->indexes, key.ids, key.cpu, number));
    }
    *ending = &endings->list.items[number - 1];
    return NULL;
}

/** The thread may go on elsewhere, or lose its frames in a gap. */
static struct error *copy_stack(const struct endings *endings, struct ending *ending)
{
    const struct thread_stack *live = TAKE(ending->live_stack);
    if (!live || live->frames.count == 0)
        return NULL;
    ending->stack.count = 0;
    TRY_ALLOC(VEC_PUSH(&ending->stack, ending->position));
    size_t depth = live->frames.count - 1;
    for (; depth > 0 && ending->stack.count < endings->options.max_frames; depth--) {
        const struct frame *frame = &live->frames.items[depth];
        TRY_ALLOC(
            VEC_PUSH(&ending->stack, (struct code_place){frame->return_address, frame->caller_map,
                                                         frame->origin == CAUSE_CALL}));
    }
    ending->frames_left_out = depth;
    return NULL;
}

static struct code_place place_after(const struct event *event)
{
    if (event->sequel == SEQUEL_FLOW)
        return (struct code_place){.address = event->next_address, .map = event->next_map};
    if (event->kind != EVENT_RANGES)
        return (struct code_place){.address = event->address, .map = event->map};
    return (struct code_place){
        .address = range_last_address(&event->ranges[event->range_count - 1]), .map = event->map};
}

static struct error *take_sample(struct endings *endings, const struct sample *sample)
{
    const struct event *event = sample->event;
    const struct filter *filter = endings->options.filter;
    struct thread_stack *stack = NULL;
    TRY(stacks_take_sample(&endings->stacks, sample, true, &stack));
    if (!filter_passes_task(filter, event))
        return NULL;

    struct ending *ending = NULL;
    TRY(ending_for(endings, event, &ending));
    ending->task = event->task;
    ending->cpu = event->cpu;
    ending->time = sample->time;
    ending->ends_in_gap = event->kind == EVENT_GAP;
    if (sample->kind != SAMPLE_OF_EVENT_END && filter_passes_sample(filter, sample))
        TRY(trail_add(&ending->trail, sample, endings->options.branch_count));
    if (event->kind == EVENT_GAP)
        return NULL;

    ending->live_stack = stack;
    if (sample->kind != SAMPLE_OF_EVENT_END) {
        ending->position =
            (struct code_place){.address = sample->target, .map = sample->target_map};
        return NULL;
    }
    ending->position = place_after(event);
    return event->sequel == SEQUEL_FLOW ? NULL : copy_stack(endings, ending);
}

static int compare_by_end(const void *a, const void *b)
{
    const struct ending *first = a;
    const struct ending *second = b;
    int order = compare_u64(second->time, first->time);
    return order ? order
                 : compare_u64(table_key_pair(first->task.tid, first->cpu),
                               table_key_pair(second->task.tid, second->cpu));
}

static int compare_by_cpu(const void *a, const void *b)
{
    return compare_u64((uint64_t)((const struct ending *)a)->cpu,
                       (uint64_t)((const struct ending *)b)->cpu);
}

struct error *endings_gather(struct endings *endings, struct sampler *sampler,
                             const struct endings_options *options)
{
    endings->options = *options;
    const interval_list *times = &options->filter->times;
    for (;;) {
        const struct sample *sample = NULL;
        TRY(sampler_next(sampler, &sample));
        if (!sample || (times->count && sample->time > VEC_LAST(times)->last))
            break;
        TRY(take_sample(endings, sample));
    }
    VEC_FOR (ending, &endings->list)
        TRY(copy_stack(endings, ending));
    VEC_SORT(&endings->list, options->is_per_cpu ? compare_by_cpu : compare_by_end);
    return NULL;
}

void endings_free(struct endings *endings)
{
    VEC_FOR (ending, &endings->list) {
        trail_free(&ending->trail);
        VEC_FREE(&ending->stack);
    }
    VEC_FREE(&endings->list);
    table_free(&endings->indexes);
    stacks_free(&endings->stacks);
}
