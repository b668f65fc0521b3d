#include "decoder/part.h"

#include "decoder/walker.h"

enum {
    HEADER_IGNORE = 0x70
};

enum sync_state {
    AWAITS_SYNC,
    AWAITS_TRACE_INFO,
    IN_SYNC,
};

/**
 * Follows what a decoder that began at a cut has learnt. The parts on both sides of the cut run
 * one of these over the same packets, so they agree on the hand-over without meeting.
 */
struct newcomer {
    bool is_watched;
    bool has_context;
    bool has_address;
};

struct part {
    const struct decoder_input *input;
    struct packet_reader *reader;
    struct engine *engine;
    struct flow *flow;
    enum sync_state state;
    size_t period_end; // the next sync point
    struct newcomer self;
    struct newcomer successor;
    bool is_finished;
};

/** Whether the newcomer knows all that it needs, now that it has seen @element. */
static bool newcomer_is_ready(struct newcomer *newcomer, const struct element *element,
                              bool is_timed)
{
    if (!newcomer->is_watched)
        return false;
    if (element->kind == ELEMENT_TIMESTAMP)
        return newcomer->has_address;
    newcomer->has_context |= element->has_context;
    newcomer->has_address |= newcomer->has_context && element->kind == ELEMENT_ADDRESS;
    return newcomer->has_address && !is_timed;
}

static void take_over(struct part *part, size_t offset)
{
    if (part->self.is_watched)
        part->engine->hand_over(part->engine, offset);
    part->self.is_watched = false;
}

static void finish(struct part *part)
{
    part->is_finished = true;
    part->reader->is_stopped = true;
}

static bool is_padding(const struct part *part, size_t start, size_t end)
{
    for (size_t at = start; at < end; at++) {
        if (part->input->bytes[at] != 0 && part->input->bytes[at] != HEADER_IGNORE)
            return false;
    }
    return true;
}

/** Gives up until the next sync point, which is then as new to this part as to its neighbours. */
static void lose_sync(struct part *part, enum gap_reason reason, size_t offset)
{
    part->engine->stop(part->engine);
    if (part->flow->loss.reason != GAP_NONE || reason == GAP_OVERFLOW) {
        if (!part->flow->is_damaged) // that gap has begun, and knows its place
            part->flow->loss = (struct loss){.reason = reason};
        flow_skip(part->flow, part->period_end - offset, 0);
    }
    part->flow->is_damaged = false;
    flow_forget_context(part->flow);
    part->state = AWAITS_SYNC;
    part->reader->is_stopped = true;
    part->flow->lookahead->has_restarted = true;
}

/** Zeros at the end of a period are padding, though they parse as a bad or a cut packet. */
static void take_damage(struct part *part, enum gap_reason reason, size_t offset)
{
    if (is_padding(part, offset, part->period_end))
        part->reader->is_stopped = true;
    else
        lose_sync(part, reason, offset);
}

/** The unit has stopped, and dropped what was not committed. */
static void take_discard(struct part *part)
{
    part->engine->stop(part->engine);
    part->flow->is_damaged = false;
    flow_add_pause(part->flow, 0);
    flow_forget_context(part->flow);
    part->flow->loss = (struct loss){.reason = GAP_UNSYNCED};
    part->state = AWAITS_SYNC;
}

static void note_time(struct part *part, const struct element *element)
{
    struct lookahead *lookahead = part->flow->lookahead;
    if (element->kind == ELEMENT_TIMESTAMP && element->value) {
        lookahead->last_timestamp = element->value;
        lookahead->has_restarted = false;
    } else if (element->has_context || element->kind == ELEMENT_EXCEPTION ||
               element->kind == ELEMENT_TRACE_ON) {
        lookahead->has_restarted = true;
    } else {
        return;
    }
    flow_note_time(part->flow);
}

/** False if @element shows that the trace is damaged. */
static bool engine_takes(const struct part *part, const struct element *element)
{
    return part->engine->take(part->engine, element) && !part->flow->is_damaged;
}

static void take_in_sync(struct part *part, const struct element *element)
{
    const struct trace_settings *settings = part->input->settings;
    bool is_timed = settings_have_timestamps(settings);
    // The timestamp at a hand-over belongs to both parts: it closes one and opens the other.
    if (unlikely(newcomer_is_ready(&part->self, element, is_timed)))
        take_over(part, element->offset);

    bool needs_speculation = element->kind == ELEMENT_COMMIT || element->kind == ELEMENT_CANCEL;
    if ((needs_speculation && !settings->idr8) || !engine_takes(part, element)) {
        lose_sync(part, GAP_BAD_PACKET, element->offset);
        return;
    }
    note_time(part, element);
    if (unlikely(newcomer_is_ready(&part->successor, element, is_timed)))
        finish(part);
}

static void take_out_of_sync(struct part *part, const struct element *element)
{
    if (element->kind == ELEMENT_SYNC) {
        part->state = AWAITS_TRACE_INFO;
        part->engine->take(part->engine, element);
    } else if (element->kind == ELEMENT_TRACE_INFO && part->state == AWAITS_TRACE_INFO) {
        part->state = IN_SYNC;
        take_in_sync(part, element);
    } else if (element_is_p0(element)) {
        flow_skip(part->flow, element->size, 0);
    }
}

static void on_element(void *context, const struct element *element)
{
    struct part *part = context;
    part->flow->lookahead->offset = element->offset;
    if (likely(element->kind == ELEMENT_ATOMS && part->state == IN_SYNC)) {
        if (unlikely(!engine_takes(part, element)))
            lose_sync(part, GAP_BAD_PACKET, element->offset);
        return;
    }

    if (element->kind == ELEMENT_BAD) {
        take_damage(part, GAP_BAD_PACKET, element->offset);
    } else if (element->kind == ELEMENT_OVERFLOW && part->state == AWAITS_TRACE_INFO) {
        flow_lose(part->flow, (struct loss){.reason = GAP_OVERFLOW});
    } else if (element->kind == ELEMENT_OVERFLOW) {
        lose_sync(part, GAP_OVERFLOW, (size_t)element->offset + element->size);
    } else if (part->state != IN_SYNC) {
        take_out_of_sync(part, element);
    } else if (element->kind == ELEMENT_DISCARD) {
        take_discard(part);
    } else {
        take_in_sync(part, element);
    }
}

static bool on_stride(void *context, const struct stride *stride)
{
    const struct part *part = context;
    // A newcomer has to see each address.
    return part->state == IN_SYNC && !part->self.is_watched && !part->successor.is_watched &&
           walker_try_stride(part->engine->direct_walker, stride);
}

/**
 * Sync points are found by their bytes, not by parsing, so that a damaged packet cannot swallow
 * one, and so that the result does not depend on where the stream was cut.
 */
static void decode_period(struct part *part, size_t start)
{
    const struct decoder_input *input = part->input;
    struct packet_reader *reader = part->reader;
    part->period_end = decoder_find_sync(input->bytes, input->size, start + SYNC_BYTES);
    part->flow->lookahead->sync_offset = start;
    packet_reader_read(reader, input->bytes, start, part->period_end);

    bool is_cut_short = !reader->is_stopped && reader->whole_until < part->period_end;
    if (is_cut_short)
        take_damage(part, part->period_end == input->size ? GAP_LOST_DATA : GAP_BAD_PACKET,
                    (size_t)max_u64(reader->whole_until, start));
    if (reader->is_stopped)
        packet_reader_reset(reader);
}

struct error *part_decode(const struct decoder_input *input, struct packet_reader *reader,
                          struct engine *engine, struct flow *flow)
{
    struct part part = {
        .input = input,
        .reader = reader,
        .engine = engine,
        .flow = flow,
        .self.is_watched = input->follows_part,
    };
    reader->joins_atoms = engine->direct_walker != NULL;
    reader->on_stride = engine->direct_walker ? on_stride : NULL;
    TRY(packet_reader_begin(reader, input->settings, on_element, &part));

    size_t start = decoder_find_sync(input->bytes, input->size, 0);
    if (!is_padding(&part, 0, start))
        flow_skip(flow, start, 0);
    // A newcomer that is not ready after a whole period has seen nothing that runs, or has lost
    // sync like its neighbour. Either way the next sync point will do for the hand-over.
    for (; start < input->size && !part.is_finished && !flow->is_out_of_memory;
         start = part.period_end) {
        part.successor.is_watched = start >= input->next_part;
        decode_period(&part, start);
        take_over(&part, part.period_end);
        part.is_finished |= part.successor.is_watched;
    }
    engine->stop(engine);
    return NULL;
}
