// What both engines share: the current context and its code, and the output that they add to.
// Nothing here fails. When memory runs out, output is dropped and `is_out_of_memory` set.
#pragma once

#include "decoder/lookahead.h"

enum {
    RECENT_REGIONS = 8
};

struct known_region {
    struct code_region code;
    size_t blocks_key; // the walker's, or 0
};

struct loss {
    enum gap_reason reason; // GAP_NONE: nobody expected trace here
    uint64_t address;
    const void *origin;
};

struct flow {
    const struct trace_settings *settings;
    const struct decoder_host *host;
    struct lookahead *lookahead;
    struct decoder_output *output;
    bool is_out_of_memory;
    bool waits_are_waypoints;

    struct pe_context context;
    bool has_context;
    struct scope_choice choice;
    bool is_scope_stale;
    struct known_region regions[RECENT_REGIONS];
    size_t regions_found;

    // The ranges from `batch_start` on have no event yet.
    size_t batch_start;
    const void *batch_origin;
    enum gap_reason batch_fault;

    bool skips_timestamps;      // only undated scopes have run since the last one in the output
    uint64_t skipped_timestamp; // the last, or 0

    bool is_damaged;  // trace has contradicted code that is surely right, so none of it is trusted
    struct loss loss; // what it means if trace comes while the position is unknown
};

void flow_begin(struct flow *flow, const struct decoder_input *input,
                const struct decoder_host *host, struct lookahead *lookahead,
                struct decoder_output *output);

/** Gives the ranges added so far their event. */
void flow_close_batch(struct flow *flow);

/** Drops the output so far, which the part before this one has made too. */
void flow_drop_output(struct flow *flow);

/** Takes over @context, but for IDs that it does not have. */
void flow_set_context(struct flow *flow, const struct pe_context *context);
void flow_forget_context(struct flow *flow);

/** Time has moved on, and with it perhaps the thread or its maps. */
static inline void flow_note_time(struct flow *flow)
{
    flow->is_scope_stale |= flow->choice.follows_time;
}

/** The region that holds @address in the current scope. Valid until the next call. */
struct known_region *flow_find_region(struct flow *flow, uint64_t address);

/** Says where the ranges that are added next lie. */
static inline void flow_enter_region(struct flow *flow, const struct code_region *region)
{
    if (region->origin != flow->batch_origin)
        flow_close_batch(flow);
    flow->batch_origin = region->origin;
    flow->batch_fault = region->fault;
}

static inline void flow_add_range(struct flow *flow, struct range range)
{
    if (unlikely(!VEC_PUSH(&flow->output->ranges, range)))
        flow->is_out_of_memory = flow->is_damaged = true; // the second stops either engine
}

void flow_add_exception(struct flow *flow, uint32_t number, uint64_t return_address);
void flow_add_pause(struct flow *flow, uint64_t address);
void flow_add_timestamp(struct flow *flow, uint64_t timestamp);
void flow_add_cycles(struct flow *flow, uint64_t cycles);

/** Begins a gap, or goes on with the one just before. */
void flow_lose(struct flow *flow, struct loss loss);

/** The trace contradicts the code of the region that was entered last. */
void flow_lose_to_contradiction(struct flow *flow, uint64_t address);

/** Adds to the gap for `loss`, beginning one if need be. */
void flow_skip(struct flow *flow, uint64_t bytes, uint64_t branches);

/** The position is known again. */
static inline void flow_end_loss(struct flow *flow)
{
    if (!flow->is_damaged)
        flow->loss = (struct loss){.reason = GAP_UNKNOWN_PATH};
}
