#include "analysis/stacks/stacks.h"

#include "analysis/stacks/frames.h"

struct thread_stack *stacks_find(const struct stacks *stacks, const struct event *event)
{
    struct thread_key key = event_thread_key(event);
    return table_get(&stacks->by_task, key.ids, key.cpu);
}

static struct error *stack_for(struct stacks *stacks, const struct event *event,
                               struct thread_stack **out)
{
    *out = stacks_find(stacks, event);
    if (*out)
        return NULL;
    TRY_ALLOC(VEC_RESERVE(&stacks->threads, 1) && (*out = calloc(1, sizeof(**out))));
    **out = (struct thread_stack){.index = stacks->threads.count, .time = event->time};
    stacks->threads.items[stacks->threads.count++] = *out;
    struct thread_key key = event_thread_key(event);
    TRY_ALLOC(table_put(&stacks->by_task, key.ids, key.cpu, *out));
    return NULL;
}

static void pass_time(struct thread_stack *stack, uint64_t time)
{
    if (time <= stack->time)
        return;
    stack->time_in[stack->activity] += time - stack->time;
    stack->time = time;
}

/** Brings the thread's time up to the last instruction that has been counted. */
static void catch_up(struct thread_stack *stack)
{
    uint64_t done = stack->instructions - stack->instructions_before_event;
    if (done)
        pass_time(stack, event_time_of(stack->event, done - 1));
}

static struct error *begin_event(struct stacks *stacks, struct thread_stack *stack,
                                 const struct event *event)
{
    stack->event = event;
    stack->ranges_done = 0;
    stack->instructions_before_event = stack->instructions;
    stack->cpu = event->cpu;
    stack->is_paused = false;
    pass_time(stack, event->time);
    stack->task = event->task;
    if (event->kind == EVENT_GAP)
        return frames_cut(stacks, stack, 0, CAUSE_TRACE);
    stack->activity = event->privilege == PRIVILEGE_USER ? ACTIVITY_USER : ACTIVITY_KERNEL;
    bool is_between_gaps = event->kind == EVENT_EXCEPTION && stack->frames.count == 0;
    if (is_between_gaps || (!event->is_start && stack->frames.count))
        return NULL;
    return frames_resume(stacks, stack, &stack->departure,
                         (struct destination){event->map, event->address});
}

static bool span_holds(const struct frame *frame, const struct map *map, uint64_t address)
{
    return address - frame->span.start < frame->span.end - frame->span.start && map == frame->map;
}

/** Counts a range that runs on from one function into the next. */
COLD static struct error *run_across(struct stacks *stacks, struct thread_stack *stack,
                                     const struct range *range)
{
    const struct event *event = stack->event;
    for (uint32_t index = 0; index < range->instructions; index++) {
        struct destination at = {event->map, event_address_in(event, range, index)};
        if (!span_holds(stack_top(stack), at.map, at.address)) {
            catch_up(stack);
            TRY(frames_transfer(stacks, stack, &(struct departure){.exit = EXIT_PLAIN}, at));
        }
        stack->instructions++;
    }
    return NULL;
}

/** Goes on after a batch or an exception: at once if the trace does, and otherwise when it resumes.
 */
static struct error *depart(struct stacks *stacks, struct thread_stack *stack, struct departure how)
{
    const struct event *event = stack->event;
    pass_time(stack, event->end_time);
    stack->departure = how;
    if (how.is_exception)
        stack->activity = ACTIVITY_KERNEL;
    stack->is_paused = event->sequel != SEQUEL_FLOW;
    stack->activity_off_trace = stack->activity;
    if (!how.is_exception && event->sequel == SEQUEL_PAUSE &&
        event->privilege == PRIVILEGE_KERNEL && how.exit == EXIT_PLAIN)
        stack->activity = ACTIVITY_SWITCHED_OUT; // the kernel has written another thread's ID
    if (event->sequel != SEQUEL_FLOW || stack->frames.count == 0)
        return NULL;
    return frames_transfer(stacks, stack, &how,
                           (struct destination){event->next_map, event->next_address});
}

static struct departure departure_after(const struct range *range, uint64_t target)
{
    bool is_taken = range_is_taken(range);
    return (struct departure){
        .exit = is_taken ? range->exit : EXIT_PLAIN,
        .after = range_end(range),
        .target = is_taken ? target : range_end(range),
    };
}

static struct error *take_ranges(struct stacks *stacks, struct thread_stack *stack, uint32_t until)
{
    const struct event *event = stack->event;
    for (uint32_t index = stack->ranges_done; index < until; index++) {
        const struct range *range = &event->ranges[index];
        if (likely(range_end(range) <= stack_top(stack)->span.end))
            stack->instructions += range->instructions;
        else
            TRY(run_across(stacks, stack, range));

        if (index + 1 == event->range_count) {
            TRY(depart(stacks, stack, departure_after(range, event->next_address)));
            break;
        }
        bool is_plain =
            !range_is_taken(range) || range->exit == EXIT_JUMP || range->exit == EXIT_INDIRECT_JUMP;
        if (likely(is_plain && span_holds(stack_top(stack), event->map, range[1].start)))
            continue;
        struct departure how = departure_after(range, range[1].start);
        catch_up(stack);
        TRY(frames_transfer(stacks, stack, &how, (struct destination){event->map, how.target}));
    }
    stack->ranges_done = (uint32_t)max_u64(stack->ranges_done, until);
    return NULL;
}

struct error *stacks_take_part(struct stacks *stacks, const struct event *event, uint32_t ranges,
                               struct thread_stack **stack)
{
    TRY(stack_for(stacks, event, stack));
    if ((*stack)->event != event)
        TRY(begin_event(stacks, *stack, event));
    return event->kind == EVENT_RANGES ? take_ranges(stacks, *stack, ranges) : NULL;
}

static void take_switch(struct stacks *stacks, const struct event *event)
{
    struct thread_stack *stack = stacks_find(stacks, event);
    if (!stack || !stack->is_paused)
        return; // the trace itself says better where it is
    pass_time(stack, event->time);
    stack->activity = event->switched->is_out ? ACTIVITY_SWITCHED_OUT : stack->activity_off_trace;
}

struct error *stacks_take(struct stacks *stacks, const struct event *event)
{
    if (event->kind == EVENT_SWITCH)
        take_switch(stacks, event);
    if (event_is_from_record(event))
        return NULL;
    struct thread_stack *stack = NULL;
    TRY(stacks_take_part(stacks, event, event->range_count, &stack));
    if (event->kind == EVENT_EXCEPTION)
        TRY(depart(stacks, stack,
                   (struct departure){.is_exception = true, .after = event->address}));
    stack->event = NULL;
    return NULL;
}

struct error *stacks_take_sample(struct stacks *stacks, const struct sample *sample,
                                 bool passes_branch, struct thread_stack **stack)
{
    const struct event *event = sample->event;
    *stack = NULL;
    if (event_is_from_record(event))
        return stacks_take(stacks, event);
    if (sample->kind == SAMPLE_OF_EVENT_END) {
        TRY(stacks_take(stacks, event));
        return stack_for(stacks, event, stack);
    }
    bool is_passed =
        passes_branch && sample->kind == SAMPLE_OF_BRANCH && !(sample->flags & BRANCH_TRACE_BEGIN);
    return stacks_take_part(stacks, event, sample->range_index + is_passed, stack);
}

struct error *stacks_finish(struct stacks *stacks)
{
    VEC_FOR (stack, &stacks->threads)
        TRY(frames_cut(stacks, *stack, 0, CAUSE_TRACE));
    return NULL;
}

static struct error *visit_event(void *stacks, const struct event *event)
{
    return stacks_take(stacks, event);
}

struct error *stacks_follow(struct stacks *stacks, struct timeline *timeline)
{
    TRY(timeline_visit(timeline, visit_event, stacks));
    return stacks_finish(stacks);
}

void stacks_free(struct stacks *stacks)
{
    VEC_FOR (stack, &stacks->threads) {
        VEC_FREE(&(*stack)->frames);
        free(*stack);
    }
    VEC_FREE(&stacks->threads);
    function_set_free(&stacks->functions);
    table_free(&stacks->by_task);
    table_free(&stacks->saved_contexts);
}
