// Each thread's call stack, rebuilt from the trace.
//
// A tail call replaces its caller's frame, as it does on the real stack. Kernel frames sit above
// the user frames that they interrupted, and a signal handler above the code that it interrupted.
// No frame survives a gap or an exec: the stack then starts afresh, at whatever runs next, and
// learns of the callers below as it returns to them.
#pragma once

#include "analysis/stacks/functions.h"
#include "timeline/sample.h"
#include "timeline/timeline.h"

/** Why a frame begins or ends. */
enum frame_cause {
    CAUSE_CALL,
    CAUSE_RETURN,    // a frame that begins so is a caller that was not known before
    CAUSE_TAIL_CALL, // or any other way into another function that leaves no return address
    CAUSE_EXCEPTION,
    CAUSE_SIGNAL,
    CAUSE_UNWIND, // longjmp, or a C++ exception
    CAUSE_TRACE,  // trace begins, ends or has a gap, or the thread has done an exec
};

struct frame {
    const struct function *function;
    uint64_t return_address; // 0 if not known; for an exception or signal, what was interrupted
    const struct map *caller_map;
    enum frame_cause origin; // of the first function in this place, before any tail call
    void *mark;              // the listener's own

    struct function_span span; // where it last ran
    const struct map *map;
    uint64_t context_saved_at; // where its last call of setjmp returns
};

/** What a thread is doing, by which its time is split. */
enum activity {
    ACTIVITY_USER,
    ACTIVITY_KERNEL,
    ACTIVITY_SWITCHED_OUT,
    ACTIVITY_COUNT
};

/** How a thread left the trace, which says what its next address means. */
struct departure {
    enum exit_kind exit; // of the branch that it took last; EXIT_PLAIN if none
    bool is_exception;
    uint64_t after;  // the address after that instruction, or the exception's return address
    uint64_t target; // if known
};

struct thread_stack {
    struct task task;                 // with its latest name
    int32_t cpu;                      // where it ran last
    size_t index;                     // in the order in which threads were met
    VEC(struct frame) frames;         // outermost first
    uint64_t instructions;            // so far
    uint64_t time;                    // of the change that a listener is told of
    uint64_t time_in[ACTIVITY_COUNT]; // up to then
    void *mark;                       // the listener's own

    enum activity activity;
    enum activity activity_off_trace; // what it does when it is on a CPU, but not traced
    bool is_paused;
    struct departure departure;
    const struct event *event; // that it is in the middle of
    uint32_t ranges_done;
    uint64_t instructions_before_event;
};

static inline struct frame *stack_top(const struct thread_stack *stack)
{
    return VEC_LAST(&stack->frames);
}

typedef struct error *frame_listener_fn(void *context, struct thread_stack *stack,
                                        enum frame_cause cause);

/** In both calls the frame is the stack's top. Either may be NULL. */
struct stack_listener {
    void *context;
    frame_listener_fn *on_enter;
    frame_listener_fn *on_leave;
};

/** A zeroed one, with its listener, is ready. */
struct stacks {
    struct stack_listener listener;
    VEC(struct thread_stack *) threads;
    struct function_set functions;
    struct table by_task;
    struct table saved_contexts; // every address at which a call of setjmp returns
};

/** Takes each event of an ordered timeline. Switch events, if there are any, split the time. */
MUST_CHECK struct error *stacks_take(struct stacks *stacks, const struct event *event);

/**
 * Takes @event only up to the start of its range @ranges, for a caller that wants the stack at
 * each sample. Repeat it with larger numbers, and end with stacks_take().
 */
MUST_CHECK struct error *stacks_take_part(struct stacks *stacks, const struct event *event,
                                          uint32_t ranges, struct thread_stack **stack);

/**
 * Takes each sample of a sampler that gives the ends of events, in place of the events themselves.
 * The stack is then the sample's; with @passes_branch, that after its branch. NULL for a record.
 */
MUST_CHECK struct error *stacks_take_sample(struct stacks *stacks, const struct sample *sample,
                                            bool passes_branch, struct thread_stack **stack);

/** The stack of the thread of @event, or NULL if it has not run. */
struct thread_stack *stacks_find(const struct stacks *stacks, const struct event *event);

/** Ends every frame that is left. */
MUST_CHECK struct error *stacks_finish(struct stacks *stacks);

/** Takes the rest of @timeline, and finishes. */
MUST_CHECK struct error *stacks_follow(struct stacks *stacks, struct timeline *timeline);

void stacks_free(struct stacks *stacks);
