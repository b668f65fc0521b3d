// The heart of the `fast` engine: follows the code as committed elements direct it.
#pragma once

#include "decoder/blocks.h"
#include "decoder/return_stack.h"

enum position_state {
    POSITION_UNKNOWN,
    POSITION_GIVEN,   // by the trace, which is free to give another
    POSITION_DERIVED, // from the code, so an address that differs is a contradiction
};

/** A zeroed one is ready for walker_begin(). */
struct walker {
    struct flow *flow;
    struct block *block; // the one at the position, if it has been looked up
    struct position position;
    enum position_state state;
    struct block *previous; // wants a link to the next block that is looked up
    bool previous_atom;
    bool uses_return_stack;
    bool q_awaits_address;
    uint32_t q_count;
    struct return_stack return_stack;
    struct block_cache blocks;
};

void walker_begin(struct walker *walker, struct flow *flow);

/** Takes an element that is certain. */
void walker_take(struct walker *walker, const struct element *element);

/**
 * Takes both parts of @stride if that is simple: its atoms follow links to an indirect branch.
 * Otherwise returns false, and they must be given to walker_take().
 */
bool walker_try_stride(struct walker *walker, const struct stride *stride);

/** Forgets the position, as after a gap. */
void walker_lose_position(struct walker *walker);

void walker_free(struct walker *walker);
