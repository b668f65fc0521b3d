// What each kind of transfer of control does to one thread's frames.
#pragma once

#include "analysis/stacks/stacks.h"

struct destination {
    const struct map *map;
    uint64_t address;
};

/** Execution goes straight to @to, having left as @how says. The stack has a frame. */
MUST_CHECK struct error *frames_transfer(struct stacks *stacks, struct thread_stack *stack,
                                         const struct departure *how, struct destination to);

/** Trace resumes at @to, after code that it did not show. The stack may be empty. */
MUST_CHECK struct error *frames_resume(struct stacks *stacks, struct thread_stack *stack,
                                       const struct departure *how, struct destination to);

/** Ends the frames above the @depth outermost. */
MUST_CHECK struct error *frames_cut(struct stacks *stacks, struct thread_stack *stack, size_t depth,
                                    enum frame_cause cause);
