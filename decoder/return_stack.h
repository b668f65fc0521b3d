// A copy of the trace unit's return stack, by which it leaves out the targets of most returns.
//
// A taken indirect branch only makes a pop pending. If its target matched the top, no address
// follows, and the next atom or exception shows that the pop happened.
#pragma once

#include "decoder/scan.h"

enum {
    RETURN_STACK_DEPTH = 16
}; // the architecture's most; beyond it the oldest is dropped

/** A zeroed one is empty. */
struct return_stack {
    struct position entries[RETURN_STACK_DEPTH];
    unsigned top;
    unsigned depth;
    bool is_pop_pending;
    bool is_push_pending; // of an indirect call, which compares before it pushes
    struct position pending_push;
};

static inline void return_stack_clear(struct return_stack *stack)
{
    stack->depth = 0;
    stack->is_pop_pending = stack->is_push_pending = false;
}

static inline void return_stack_push(struct return_stack *stack, struct position entry)
{
    stack->entries[++stack->top % RETURN_STACK_DEPTH] = entry;
    stack->depth += stack->depth < RETURN_STACK_DEPTH;
}

/** Where the pending pop would go, or NULL if there is none or the stack is empty. */
static inline const struct position *return_stack_candidate(const struct return_stack *stack)
{
    return stack->is_pop_pending && stack->depth ? &stack->entries[stack->top % RETURN_STACK_DEPTH]
                                                 : NULL;
}

/** Ends the wait after an indirect branch. With @pops, there must be a candidate. */
static inline void return_stack_settle(struct return_stack *stack, bool pops)
{
    stack->top -= pops;
    stack->depth -= pops;
    if (stack->is_push_pending)
        return_stack_push(stack, stack->pending_push);
    stack->is_pop_pending = stack->is_push_pending = false;
}

static inline void return_stack_follow(struct return_stack *stack, const struct range *range)
{
    if (!range_is_taken(range))
        return;
    struct position after = {range_end(range), range_isa(range)};
    if (range->exit == EXIT_CALL)
        return_stack_push(stack, after);
    stack->is_pop_pending = exit_is_indirect(range->exit);
    stack->is_push_pending = range->exit == EXIT_INDIRECT_CALL;
    stack->pending_push = after;
}

/**
 * Whether the pop happens when an exception comes next. If the exception's address is also the
 * branch's target, it may have been sent because the top did not match.
 */
static inline bool return_stack_pops_at(const struct return_stack *stack,
                                        const struct element *exception)
{
    const struct position *candidate = return_stack_candidate(stack);
    return candidate && (!exception->is_branch_target || candidate->address == exception->value);
}
