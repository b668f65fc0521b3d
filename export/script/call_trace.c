#include "export/script/call_trace.h"

enum {
    FILE_WIDTH = 24,
    DEEPEST_INDENT = 48
};

static const char *const entry_words[] = {
    [CAUSE_CALL] = "call",           [CAUSE_RETURN] = "back in", [CAUSE_TAIL_CALL] = "jmp",
    [CAUSE_EXCEPTION] = "exception", [CAUSE_SIGNAL] = "signal",  [CAUSE_TRACE] = "tr strt",
};

static const char *const exit_words[] = {
    [CAUSE_RETURN] = "return", [CAUSE_EXCEPTION] = "eret", [CAUSE_SIGNAL] = "sigreturn",
    [CAUSE_UNWIND] = "unwind", [CAUSE_TRACE] = "tr end",
};

static void write_line(struct call_trace *trace, const struct thread_stack *stack, const char *word)
{
    size_t base = trace->graph_functions->count ? trace->graph_depths.items[stack->index] : 1;
    size_t depth = stack->frames.count - base;
    const struct frame *frame = stack_top(stack);
    struct sample sample = {
        .event = stack->event, .time = trace->time, .ip = frame->span.start, .map = frame->map};
    if (!base || (trace->max_depth && depth >= trace->max_depth) ||
        !filter_passes_sample(trace->filter, &sample))
        return;

    struct output *output = trace->printer->output;
    sample_printer_write_origin(trace->printer, &sample);
    if (trace->shows_returns)
        output_printf(output, "%-9s ", word);
    output_char(output, '(');
    output_padded_text(output, frame->map ? frame->map->image->short_name : UNKNOWN_NAME,
                       -FILE_WIDTH);
    output_string(output, ") ");
    output_repeat(output, "    ", (size_t)min_u64(depth, DEEPEST_INDENT));
    if (depth > DEEPEST_INDENT)
        output_printf(output, "[%zu] ", depth);
    output_text(output, frame->function->name);
    output_char(output, '\n');
    trace->has_printed = true;
}

static bool is_graph_function(const struct call_trace *trace, const struct function *function)
{
    VEC_FOR (name, trace->graph_functions) {
        if (function_is_called(function, *name))
            return true;
    }
    return false;
}

static struct error *on_enter(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    struct call_trace *trace = context;
    while (trace->graph_depths.count <= stack->index)
        TRY_ALLOC(VEC_PUSH(&trace->graph_depths, 0));
    size_t *graph_depth = &trace->graph_depths.items[stack->index];
    if (!*graph_depth && is_graph_function(trace, stack_top(stack)->function))
        *graph_depth = stack->frames.count;
    write_line(trace, stack, entry_words[cause]);
    return NULL;
}

static struct error *on_leave(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    struct call_trace *trace = context;
    if (cause == CAUSE_TAIL_CALL)
        return NULL; // the line of the function that takes its place says it all
    if (trace->shows_returns)
        write_line(trace, stack, exit_words[cause]);
    if (trace->graph_depths.items[stack->index] == stack->frames.count)
        trace->graph_depths.items[stack->index] = 0;
    return NULL;
}

struct stack_listener call_trace_listener(struct call_trace *trace)
{
    return (struct stack_listener){trace, on_enter, on_leave};
}

void call_trace_free(struct call_trace *trace)
{
    VEC_FREE(&trace->graph_depths);
}
