// OpenCSD's full decoder, with callbacks that give it code and add its elements to the flow.
//
// Where trace is missing, OpenCSD walks on from a stale position or falls silent. So this keeps
// track of whether the position is sound, and makes gaps of what it cannot vouch for.
#pragma once

#include "decoder/return_stack.h"

/** The offset given to bytes that are not in the input. What they cause is ignored. */
#define INJECTED_OFFSET UINT32_C(0xffffff00)

/** Must not move once it has been used. A zeroed one is ready for full_decoder_begin(). */
struct full_decoder {
    struct flow *flow;
    const struct decoder_input *input;
    struct tree_pool trees;
    dcd_tree_handle_t tree;

    bool is_located;  // OpenCSD's position is the true one
    bool has_derived; // `derived` follows from the code, so the next range must start there
    uint64_t derived;
    uint64_t position;             // OpenCSD's, while it is the true one
    bool is_contradicted;          // ranges are fiction until the next address
    VEC(uint32_t) address_offsets; // of address packets that it has been fed, and not yet reached
    size_t addresses_reached;
    uint64_t destination;             // the address of the Q element or exception that is being fed
    struct return_stack return_stack; // a copy of its own
    bool has_stale_stack;             // its own has entries that the copy has dropped

    bool refuses_code;
    size_t code_allowance; // bytes that it may still read
    uint64_t atoms_followed;
    bool awaits_hand_over;
    size_t hand_over_offset;
};

MUST_CHECK struct error *full_decoder_begin(struct full_decoder *decoder,
                                            const struct decoder_input *input, struct flow *flow);

/** False if OpenCSD gave up. */
bool full_decoder_feed(struct full_decoder *decoder, size_t offset, const uint8_t *bytes,
                       size_t size);

/** Tells it that @element, which is fed next, sets the position. */
void full_decoder_note_address(struct full_decoder *decoder, const struct element *element);

/** Whether the position will be sound once all that has been fed is taken in. */
bool full_decoder_will_be_located(const struct full_decoder *decoder);

/** Call it when the code that OpenCSD has cached may be another scope's. */
void full_decoder_forget_code(struct full_decoder *decoder);

/** Does what is left of a hand-over, if the element at @offset lies beyond it. */
void full_decoder_reach(struct full_decoder *decoder, size_t offset);

/** Ends the trace and resets OpenCSD. */
void full_decoder_stop(struct full_decoder *decoder);

void full_decoder_free(struct full_decoder *decoder);
