#include "analysis/stacks/frames.h"

// A stack deeper than this is taken for one whose returns are not seen, and starts afresh.
#define MAX_DEPTH (1 << 20)

enum {
    INSTRUCTION_BYTES = 4
};

/** One change to one stack. */
struct move {
    struct stacks *stacks;
    struct thread_stack *stack;
    struct destination to;
    struct function_span span; // there
};

static struct error *tell(frame_listener_fn *listen, struct stacks *stacks,
                          struct thread_stack *stack, enum frame_cause cause)
{
    return listen ? listen(stacks->listener.context, stack, cause) : NULL;
}

struct error *frames_cut(struct stacks *stacks, struct thread_stack *stack, size_t depth,
                         enum frame_cause cause)
{
    for (; stack->frames.count > depth; stack->frames.count--)
        TRY(tell(stacks->listener.on_leave, stacks, stack, cause));
    return NULL;
}

static struct error *cut(const struct move *move, size_t depth, enum frame_cause cause)
{
    return frames_cut(move->stacks, move->stack, depth, cause);
}

/** The top frame goes on at the destination. */
static struct error *settle(const struct move *move)
{
    stack_top(move->stack)->span = move->span;
    stack_top(move->stack)->map = move->to.map;
    return NULL;
}

static struct error *enter(const struct move *move, struct frame frame, enum frame_cause cause)
{
    frame.function = move->span.function;
    TRY_ALLOC(VEC_PUSH(&move->stack->frames, frame));
    TRY(settle(move));
    return tell(move->stacks->listener.on_enter, move->stacks, move->stack, cause);
}

static struct error *start_afresh(const struct move *move)
{
    TRY(cut(move, 0, CAUSE_TRACE));
    return enter(move, (struct frame){.origin = CAUSE_TRACE}, CAUSE_TRACE);
}

static struct error *push(const struct move *move, uint64_t return_address, enum frame_cause cause)
{
    if (move->stack->frames.count >= MAX_DEPTH)
        return start_afresh(move);
    struct frame *caller = stack_top(move->stack);
    if (move->span.function->saves_context) {
        caller->context_saved_at = return_address;
        TRY_ALLOC(table_put_number(&move->stacks->saved_contexts, return_address, 0, 1));
    }
    return enter(move,
                 (struct frame){
                     .return_address = return_address, .caller_map = caller->map, .origin = cause},
                 cause);
}

/** Code with no symbols has no known bounds, so only calls and returns part its functions. */
static bool frame_holds(const struct frame *frame, const struct move *move)
{
    const struct function *function = move->span.function;
    if (!function->symbol && !frame->function->symbol)
        return function->image == frame->function->image;
    return function == frame->function || function_is_part_of(function, frame->function);
}

static bool is_at_entry(const struct move *move)
{
    const struct function *function = move->span.function;
    return function->symbol && move->to.map &&
           map_offset_of(move->to.map, move->to.address) == function->entry;
}

static struct error *jump(const struct move *move)
{
    struct frame top = *stack_top(move->stack);
    if (frame_holds(&top, move))
        return settle(move);
    TRY(cut(move, move->stack->frames.count - 1, CAUSE_TAIL_CALL));
    top.context_saved_at = 0;
    return enter(move, top, CAUSE_TAIL_CALL);
}

/** How many frames lie below the innermost exception's: no return or longjmp goes beyond it. */
static size_t depth_of_exception(const struct thread_stack *stack)
{
    size_t depth = stack->frames.count;
    while (depth > 0 && stack->frames.items[depth - 1].origin != CAUSE_EXCEPTION)
        depth--;
    return depth ? depth - 1 : 0;
}

enum likeness {
    BY_SAVED_CONTEXT,
    BY_RETURN_ADDRESS,
    BY_FUNCTION,
    LIKENESS_COUNT
};

static bool goes_on_in(const struct move *move, size_t index, enum likeness likeness)
{
    const struct frame *frame = &move->stack->frames.items[index];
    if (likeness == BY_SAVED_CONTEXT)
        return frame->context_saved_at == move->to.address;
    if (likeness == BY_RETURN_ADDRESS)
        return frame[1].origin == CAUSE_CALL && frame[1].return_address == move->to.address;
    return move->span.function->symbol && frame_holds(frame, move);
}

/** Goes back to the innermost frame below the top in which the destination lies, if there is one.
 */
static struct error *unwind(const struct move *move, bool *is_done)
{
    size_t floor = depth_of_exception(move->stack);
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t index = move->stack->frames.count - 1; index-- > floor;) {
            if (goes_on_in(move, index, likeness)) {
                *is_done = true;
                TRY(cut(move, index + 1, CAUSE_UNWIND));
                return jump(move);
            }
        }
    }
    *is_done = false;
    return NULL;
}

/** Whether the destination of an indirect jump is that of a longjmp, or an exception's landing pad.
 */
static bool may_unwind(const struct move *move)
{
    const struct frame *top = stack_top(move->stack);
    if (move->span.function->symbol)
        return !is_at_entry(move) && !frame_holds(top, move); // the middle of another function
    return top->context_saved_at != move->to.address &&
           table_get_number(&move->stacks->saved_contexts, move->to.address, 0);
}

static struct error *jump_indirectly(const struct move *move)
{
    bool is_done = false;
    if (may_unwind(move))
        TRY(unwind(move, &is_done));
    return is_done ? NULL : jump(move);
}

/** All that has run so far ran below the function at the destination. */
static struct error *return_below_stack(const struct move *move)
{
    TRY(cut(move, 0, CAUSE_RETURN));
    return enter(move, (struct frame){.origin = CAUSE_TRACE}, CAUSE_RETURN);
}

static struct error *return_to(const struct move *move)
{
    const struct frame *top = stack_top(move->stack);
    if (likely(top->origin == CAUSE_CALL && top->return_address == move->to.address)) {
        TRY(cut(move, move->stack->frames.count - 1, CAUSE_RETURN));
        return jump(move);
    }
    if (top->origin == CAUSE_SIGNAL) // to the trampoline, whose system call ends the frame
        return jump(move);
    if (move->stack->frames.count == 1)
        return is_at_entry(move) ? start_afresh(move) : return_below_stack(move);
    bool is_done = false;
    TRY(unwind(move, &is_done));
    return is_done ? NULL : start_afresh(move);
}

/** The kernel may restart a system call, or step over an instruction that it has emulated. */
static bool resumes_at(uint64_t interrupted, uint64_t address)
{
    return address + INSTRUCTION_BYTES - interrupted <= 2 * (uint64_t)INSTRUCTION_BYTES;
}

/** The kernel sends a thread that it interrupted at @interrupted to the destination. */
static struct error *resume_after_exception(const struct move *move, uint64_t interrupted)
{
    const struct frame *top = stack_top(move->stack);
    const struct map *map = move->to.map;
    if (top->map && map && top->map->until <= map->from && top->map->image != map->image)
        return start_afresh(move); // exec
    if (resumes_at(interrupted, move->to.address))
        return jump(move);

    for (size_t depth = move->stack->frames.count; depth-- > 1;) {
        const struct frame *frame = &move->stack->frames.items[depth];
        if (frame->origin == CAUSE_SIGNAL && resumes_at(frame->return_address, move->to.address)) {
            TRY(cut(move, depth, CAUSE_SIGNAL));
            return jump(move);
        }
    }
    if (top->map && map && top->map->until <= map->from)
        return start_afresh(move); // exec of the same program
    if (is_at_entry(move))
        return push(move, interrupted, CAUSE_SIGNAL);
    // A fault in the kernel goes on at a fix-up in the same function.
    return map && image_is_in_kernel(map->image) && frame_holds(top, move) ? settle(move)
                                                                           : start_afresh(move);
}

static struct error *return_from_exception(const struct move *move)
{
    size_t depth = depth_of_exception(move->stack);
    if (depth == 0)
        return is_at_entry(move) ? start_afresh(move) : return_below_stack(move);
    uint64_t interrupted = move->stack->frames.items[depth].return_address;
    TRY(cut(move, depth, CAUSE_EXCEPTION));
    return resume_after_exception(move, interrupted);
}

static struct error *transfer(const struct move *move, const struct departure *how)
{
    if (how->is_exception)
        return push(move, how->after, CAUSE_EXCEPTION);
    switch (how->exit) {
    case EXIT_CALL:
    case EXIT_INDIRECT_CALL:
        // Position-independent code calls the next instruction to learn where it is.
        if (move->to.address == how->after && frame_holds(stack_top(move->stack), move))
            return NULL;
        return push(move, how->after, CAUSE_CALL);
    case EXIT_RETURN:
        return return_to(move);
    case EXIT_EXCEPTION_RETURN:
        return return_from_exception(move);
    case EXIT_INDIRECT_JUMP:
        return jump_indirectly(move);
    default:
        return jump(move);
    }
}

static struct error *move_begin(struct move *move, struct stacks *stacks,
                                struct thread_stack *stack, struct destination to)
{
    const struct function_span *span = function_set_find(&stacks->functions, to.map, to.address);
    TRY_ALLOC(span);
    *move = (struct move){stacks, stack, to, *span};
    return NULL;
}

struct error *frames_transfer(struct stacks *stacks, struct thread_stack *stack,
                              const struct departure *how, struct destination to)
{
    struct move move;
    TRY(move_begin(&move, stacks, stack, to));
    return transfer(&move, how);
}

/** An address filter hid what ran. Only what the stack itself vouches for is kept. */
static struct error *resume_after_hidden_code(const struct move *move, const struct departure *how)
{
    if (exit_is_call(how->exit) && move->to.address == how->after)
        return jump(move);
    if (exit_is_call(how->exit) && is_at_entry(move)) // the hidden code calls back
        return push(move, how->after, CAUSE_CALL);

    const struct frame *top = stack_top(move->stack);
    if (top->origin == CAUSE_CALL && top->return_address == move->to.address)
        return return_to(move);
    if (top->origin == CAUSE_CALL && how->exit == EXIT_RETURN && is_at_entry(move)) {
        uint64_t return_address = top->return_address; // and calls back again
        TRY(cut(move, move->stack->frames.count - 1, CAUSE_RETURN));
        return push(move, return_address, CAUSE_CALL);
    }
    return start_afresh(move);
}

struct error *frames_resume(struct stacks *stacks, struct thread_stack *stack,
                            const struct departure *how, struct destination to)
{
    struct move move;
    TRY(move_begin(&move, stacks, stack, to));
    if (stack->frames.count == 0)
        return start_afresh(&move);
    if (how->is_exception)
        return resume_after_exception(&move, how->after);
    if (how->target == to.address ||
        (how->exit == EXIT_EXCEPTION_RETURN && to.map && !image_is_in_kernel(to.map->image)))
        return transfer(&move, how);
    return resume_after_hidden_code(&move, how);
}
