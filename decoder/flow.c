#include "decoder/flow.h"

#include "decoder/exceptions.h"

enum {
    TRCIDR2_WAITS_ARE_WAYPOINTS = 31,
    FIRST_MINOR_VERSION_WITH_WAIT_ATOMS = 3
};

static bool waits_are_waypoints(const struct trace_settings *settings)
{
    bool knows_the_bit = settings->protocol == PROTOCOL_ETE ||
                         (settings->protocol == PROTOCOL_ETMV4 &&
                          bit_field(settings->idr1, 7, 4) >= FIRST_MINOR_VERSION_WITH_WAIT_ATOMS);
    return knows_the_bit && bit_is_set(settings->idr2, TRCIDR2_WAITS_ARE_WAYPOINTS);
}

void flow_begin(struct flow *flow, const struct decoder_input *input,
                const struct decoder_host *host, struct lookahead *lookahead,
                struct decoder_output *output)
{
    *flow = (struct flow){
        .settings = input->settings,
        .host = host,
        .lookahead = lookahead,
        .output = output,
        .waits_are_waypoints = waits_are_waypoints(input->settings),
        .loss.reason = input->starts_anywhere && !input->follows_part ? GAP_NONE : GAP_UNSYNCED,
    };
    flow_forget_context(flow);
    flow_drop_output(flow);
}

void flow_drop_output(struct flow *flow)
{
    flow->output->ranges.count = 0;
    flow->output->events.count = 0;
    flow->batch_start = 0;
    flow->skipped_timestamp = 0;
}

static void push_event(struct flow *flow, struct flow_event event)
{
    event.scope = flow->choice.scope;
    if (!VEC_PUSH(&flow->output->events, event))
        flow->is_out_of_memory = true;
}

void flow_close_batch(struct flow *flow)
{
    size_t end = flow->output->ranges.count;
    if (end == flow->batch_start)
        return;
    struct flow_event event = {
        .kind = FLOW_RANGES,
        .origin = flow->batch_origin,
        .first_range = (uint32_t)flow->batch_start,
        .range_count = (uint32_t)(end - flow->batch_start),
    };
    for (size_t i = flow->batch_start; i < end; i++) {
        const struct range *range = &flow->output->ranges.items[i];
        event.size += range->instructions;
        event.branches += range_is_taken(range);
    }
    flow->batch_start = end;
    push_event(flow, event);
}

void flow_set_context(struct flow *flow, const struct pe_context *context)
{
    struct pe_context *current = &flow->context;
    current->exception_level = context->exception_level;
    current->is_aarch64 = context->is_aarch64;
    if (context->has_context_id) {
        current->has_context_id = true;
        current->context_id = context->context_id;
    }
    if (context->has_vmid) {
        current->has_vmid = true;
        current->vmid = context->vmid;
    }
    flow->has_context = true;
    flow->is_scope_stale = true;
}

void flow_forget_context(struct flow *flow)
{
    flow->context = (struct pe_context){.exception_level = EXCEPTION_LEVEL_UNKNOWN};
    flow->has_context = false;
    flow->is_scope_stale = true;
}

static void add_event(struct flow *flow, struct flow_event event)
{
    flow_close_batch(flow);
    push_event(flow, event);
}

static void add_skipped_timestamp(struct flow *flow)
{
    if (flow->skipped_timestamp)
        add_event(flow,
                  (struct flow_event){.kind = FLOW_TIMESTAMP, .value = flow->skipped_timestamp});
    flow->skipped_timestamp = 0;
}

/** Done as late as possible, so that a context in which nothing is traced costs nothing. */
static void refresh_scope(struct flow *flow)
{
    if (!flow->is_scope_stale)
        return;
    flow->is_scope_stale = false;
    struct scope_choice choice =
        flow->host->choose_scope(flow->host->context, &flow->context, flow->lookahead);
    flow->is_out_of_memory |= !choice.scope;
    if (choice.scope != flow->choice.scope) {
        flow_close_batch(flow);
        flow->regions_found = 0;
    }
    if (!choice.is_undated) {
        add_skipped_timestamp(flow);
        flow->skips_timestamps = false;
    }
    flow->choice = choice;
}

struct known_region *flow_find_region(struct flow *flow, uint64_t address)
{
    refresh_scope(flow);
    size_t count = (size_t)min_u64(flow->regions_found, RECENT_REGIONS);
    for (struct known_region *region = flow->regions; region < flow->regions + count; region++) {
        if (address - region->code.start < region->code.end - region->code.start)
            return region;
    }
    struct known_region *region = &flow->regions[flow->regions_found++ % RECENT_REGIONS];
    *region = (struct known_region){0};
    if (flow->choice.scope)
        region->code = flow->host->find_code(flow->host->context, flow->choice.scope, address);
    return region;
}

void flow_add_exception(struct flow *flow, uint32_t number, uint64_t return_address)
{
    if (flow->is_damaged)
        return;
    const struct known_region *region = flow_find_region(flow, return_address);
    add_event(flow,
              (struct flow_event){
                  .kind = FLOW_EXCEPTION,
                  .detail = (uint16_t)exception_classify(flow->settings, &flow->context, number),
                  .exception_number = (uint16_t)number,
                  .origin = region->code.origin,
                  .value = return_address,
              });
}

void flow_add_pause(struct flow *flow, uint64_t address)
{
    add_skipped_timestamp(flow); // it must stay before the pause, or it would date the restart
    add_event(flow, (struct flow_event){.kind = FLOW_PAUSE, .value = address});
}

void flow_add_timestamp(struct flow *flow, uint64_t timestamp)
{
    // Faulty boards send zeros, which date nothing.
    if (!timestamp)
        return;
    flow->skipped_timestamp = timestamp;
    if (flow->skips_timestamps)
        return;
    add_skipped_timestamp(flow);
    flow->skips_timestamps = flow->choice.is_undated;
}

void flow_add_cycles(struct flow *flow, uint64_t cycles)
{
    if (cycles)
        add_event(flow, (struct flow_event){.kind = FLOW_CYCLES, .value = cycles});
}

void flow_lose(struct flow *flow, struct loss loss)
{
    flow->loss = loss;
    flow_skip(flow, 0, 0);
}

void flow_lose_to_contradiction(struct flow *flow, uint64_t address)
{
    flow_lose(flow, (struct loss){flow->batch_fault, address, flow->batch_origin});
    flow->is_damaged = flow->batch_fault == GAP_BAD_PACKET && settings_are_etmv4(flow->settings);
}

void flow_skip(struct flow *flow, uint64_t bytes, uint64_t branches)
{
    const struct loss *loss = &flow->loss;
    if (loss->reason == GAP_NONE)
        return;
    refresh_scope(flow);
    flow_close_batch(flow);

    if (flow->output->events.count) {
        struct flow_event *last = VEC_LAST(&flow->output->events);
        if (last->kind == FLOW_GAP && last->detail == loss->reason &&
            last->origin == loss->origin && last->scope == flow->choice.scope) {
            last->size += bytes;
            last->branches += branches;
            return;
        }
    }
    push_event(flow, (struct flow_event){
                         .kind = FLOW_GAP,
                         .detail = (uint16_t)loss->reason,
                         .origin = loss->origin,
                         .value = loss->address,
                         .size = bytes,
                         .branches = branches,
                     });
}
