// Holds back elements of a trace unit that speculates, until they are committed, and then hands
// them on.
#pragma once

#include "decoder/flow.h"

/** A zeroed one is ready for speculation_begin(). */
struct speculation {
    struct flow *flow;
    element_fn *hand_on;
    void *context;
    uint32_t max_depth;
    VEC(struct element) queue;
    size_t oldest;   // those before it have been handed on
    uint64_t depth;  // P0 elements in the queue
    uint64_t unseen; // older ones, from before decoding began
    bool has_seen_trace_info;
};

void speculation_begin(struct speculation *speculation, struct flow *flow, element_fn *hand_on,
                       void *context);

/** False if @element commits, cancels or corrects something that does not exist, or too many wait.
 */
bool speculation_take(struct speculation *speculation, const struct element *element);

/** Drops what is uncommitted, but for timestamps and cycle counts. */
void speculation_discard(struct speculation *speculation);

void speculation_free(struct speculation *speculation);
