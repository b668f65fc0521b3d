#include "analysis/stacks/call_costs.h"

struct open_call {
    size_t depth;
    bool has_start;
    struct call_cost at_start; // the thread's running totals
};

typedef VEC(struct open_call) open_call_list;

/** How many calls had each value. Far fewer values occur than calls. */
struct histogram {
    struct table counts;
};

struct gatherer {
    struct call_costs *costs;
    const struct filter *filter;
    VEC(open_call_list) open_calls; // by thread
    VEC(bool) is_wanted;            // by function
    struct histogram instructions;
    struct histogram durations;
};

static struct error *histogram_add(struct histogram *histogram, uint64_t value)
{
    TRY_ALLOC(table_put_number(&histogram->counts, value, 0,
                               table_get_number(&histogram->counts, value, 0) + 1));
    return NULL;
}

static int compare_slots(const void *a, const void *b)
{
    return compare_u64(((const struct table_slot *)a)->key[0],
                       ((const struct table_slot *)b)->key[0]);
}

/** Uses up @histogram, which holds @count values. */
static struct spread spread_of(struct histogram *histogram, uint64_t count)
{
    struct table_slot *slots = histogram->counts.slots;
    size_t used = 0;
    for (size_t i = 0; i < histogram->counts.capacity; i++) {
        if (slots[i].number)
            slots[used++] = slots[i];
    }
    if (used == 0)
        return (struct spread){0};
    vec_sort(slots, used, sizeof(*slots), compare_slots);
    size_t middle = 0;
    for (uint64_t seen = slots[0].number; seen < (count + 1) / 2;)
        seen += slots[++middle].number;
    return (struct spread){slots[0].key[0], slots[middle].key[0], slots[used - 1].key[0]};
}

static uint64_t weight_of(const struct call_costs *costs, const struct call_cost *call)
{
    return costs->has_durations ? call->duration_ns : call->instructions;
}

static struct error *keep_if_slow(struct call_costs *costs, const struct call_cost *call)
{
    size_t at = costs->slowest.count;
    while (at > 0 && weight_of(costs, &costs->slowest.items[at - 1]) < weight_of(costs, call))
        at--;
    if (at == SLOWEST_CALLS_KEPT)
        return NULL;
    if (costs->slowest.count < SLOWEST_CALLS_KEPT)
        TRY_ALLOC(VEC_PUSH(&costs->slowest, *call));
    struct call_cost *items = costs->slowest.items;
    memmove(items + at + 1, items + at, (costs->slowest.count - 1 - at) * sizeof(*items));
    items[at] = *call;
    return NULL;
}

static struct call_cost totals_of(const struct thread_stack *stack)
{
    struct call_cost totals = {
        .task = stack->task, .start = stack->time, .instructions = stack->instructions};
    memcpy(totals.time_in, stack->time_in, sizeof(totals.time_in));
    return totals;
}

static struct error *close_call(struct gatherer *gatherer, const struct thread_stack *stack,
                                struct call_cost call)
{
    call.instructions = stack->instructions - call.instructions;
    call.duration_ns = stack->time - call.start;
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        call.time_in[activity] = stack->time_in[activity] - call.time_in[activity];
    gatherer->costs->whole_calls++;
    TRY(histogram_add(&gatherer->instructions, call.instructions));
    if (gatherer->costs->has_durations)
        TRY(histogram_add(&gatherer->durations, call.duration_ns));
    return keep_if_slow(gatherer->costs, &call);
}

static struct error *learn_new_functions(struct gatherer *gatherer)
{
    const struct call_costs *costs = gatherer->costs;
    const struct function_set *functions = &costs->stacks.functions;
    while (gatherer->is_wanted.count < functions->functions.count)
        TRY_ALLOC(VEC_PUSH(&gatherer->is_wanted,
                           function_is_called(functions->functions.items[gatherer->is_wanted.count],
                                              costs->name)));
    return NULL;
}

static struct error *on_enter(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    struct gatherer *gatherer = context;
    const struct frame *frame = stack_top(stack);
    TRY(learn_new_functions(gatherer));
    while (gatherer->open_calls.count <= stack->index)
        TRY_ALLOC(VEC_PUSH(&gatherer->open_calls, (open_call_list){0}));
    open_call_list *open = &gatherer->open_calls.items[stack->index];
    // Tail calls that come round to the function again are still the one call.
    if (!gatherer->is_wanted.items[frame->function->index] ||
        (open->count && VEC_LAST(open)->depth == stack->frames.count))
        return NULL;
    if (stack->frames.count > 1 && function_is_rest_of(frame->function, frame[-1].function))
        return NULL;

    struct sample start = {
        .event = stack->event, .time = stack->time, .ip = frame->span.start, .map = frame->map};
    struct open_call call = {stack->frames.count, cause != CAUSE_TRACE && cause != CAUSE_RETURN,
                             totals_of(stack)};
    if (filter_passes_sample(gatherer->filter, &start))
        TRY_ALLOC(VEC_PUSH(open, call));
    return NULL;
}

static struct error *on_leave(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    struct gatherer *gatherer = context;
    open_call_list *open = &gatherer->open_calls.items[stack->index];
    if (cause == CAUSE_TAIL_CALL || open->count == 0 ||
        VEC_LAST(open)->depth != stack->frames.count)
        return NULL;
    const struct open_call *call = &open->items[--open->count];
    if (call->has_start && cause != CAUSE_TRACE)
        return close_call(gatherer, stack, call->at_start);
    gatherer->costs->partial_calls++;
    return NULL;
}

struct error *call_costs_gather(struct call_costs *costs, const char *name,
                                struct timeline *timeline, const struct filter *filter)
{
    struct gatherer gatherer = {.costs = costs, .filter = filter};
    costs->name = name;
    costs->has_durations = timeline_clock(timeline)->kind == TIME_EXACT;
    costs->stacks.listener = (struct stack_listener){&gatherer, on_enter, on_leave};
    struct error *error = stacks_follow(&costs->stacks, timeline);
    costs->stacks.listener = (struct stack_listener){0};
    costs->instructions = spread_of(&gatherer.instructions, costs->whole_calls);
    costs->duration_ns = spread_of(&gatherer.durations, costs->whole_calls);

    VEC_FOR (open, &gatherer.open_calls)
        VEC_FREE(open);
    VEC_FREE(&gatherer.open_calls);
    VEC_FREE(&gatherer.is_wanted);
    table_free(&gatherer.instructions.counts);
    table_free(&gatherer.durations.counts);
    return error;
}

void call_costs_free(struct call_costs *costs)
{
    VEC_FREE(&costs->slowest);
    stacks_free(&costs->stacks);
}
