#include "decoder/lookahead.h"

static void add_mark(struct lookahead *lookahead, size_t offset, uint64_t timestamp)
{
    if (!VEC_PUSH(&lookahead->marks, (struct time_mark){offset, timestamp}))
        lookahead->is_out_of_memory = true;
}

static void on_element(void *context, const struct element *element)
{
    struct lookahead *lookahead = context;
    switch (element->kind) {
    case ELEMENT_TIMESTAMP:
        if (element->value)
            add_mark(lookahead, element->offset, element->value);
        break;
    case ELEMENT_BAD:
        lookahead->reader.is_stopped = true;
        __attribute__((fallthrough));
    case ELEMENT_TRACE_ON:
    case ELEMENT_OVERFLOW:
    case ELEMENT_DISCARD:
        add_mark(lookahead, element->offset, 0);
        break;
    default:
        break;
    }
}

struct error *lookahead_begin(struct lookahead *lookahead, const struct decoder_input *input)
{
    lookahead->offset = lookahead->sync_offset = lookahead->read_until = 0;
    lookahead->last_timestamp = 0;
    lookahead->has_restarted = true;
    lookahead->is_out_of_memory = false;
    lookahead->marks.count = 0;
    lookahead->input = input;
    if (!settings_are_etmv4(input->settings)) {
        lookahead->read_until = input->size; // older protocols get by on the last timestamp
        return NULL;
    }
    lookahead->reader.joins_atoms = true;
    return packet_reader_begin(&lookahead->reader, input->settings, on_element, lookahead);
}

/** Adds the marks from the sync point at @start to the next one. */
static void read_period(struct lookahead *lookahead, size_t start)
{
    const struct decoder_input *input = lookahead->input;
    lookahead->read_until = decoder_find_sync(input->bytes, input->size, start + SYNC_BYTES);
    packet_reader_reset(&lookahead->reader);
    packet_reader_read(&lookahead->reader, input->bytes, start, lookahead->read_until);
}

uint64_t lookahead_last_timestamp(const struct lookahead *lookahead)
{
    return lookahead->last_timestamp;
}

struct timestamp_bounds lookahead_bounds(struct lookahead *lookahead)
{
    if (lookahead->read_until < lookahead->sync_offset)
        lookahead->read_until = lookahead->sync_offset;

    struct timestamp_bounds bounds = {.earliest = lookahead->last_timestamp};
    bool is_unbroken = true;
    size_t at = VEC_COUNT_UP_TO(&lookahead->marks, offset, lookahead->offset);
    while (!bounds.latest) {
        if (at < lookahead->marks.count) {
            const struct time_mark *mark = &lookahead->marks.items[at++];
            if (mark->offset > lookahead->offset) {
                bounds.latest = mark->timestamp;
                is_unbroken &= mark->timestamp != 0;
            }
        } else if (lookahead->read_until < lookahead->input->size) {
            read_period(lookahead, lookahead->read_until);
        } else {
            return bounds;
        }
    }
    // What the kernel did to the maps, it did before the restart that this timestamp dates.
    if (lookahead->has_restarted && is_unbroken)
        bounds.earliest = bounds.latest;
    return bounds;
}

static uint64_t marked_timestamp(const struct lookahead *lookahead, enum stream_end which)
{
    uint64_t timestamp = 0;
    VEC_FOR (mark, &lookahead->marks) {
        if (mark->timestamp && (!timestamp || which == STREAM_LAST))
            timestamp = mark->timestamp;
    }
    return timestamp;
}

uint64_t lookahead_find_timestamp(struct lookahead *lookahead, enum stream_end which)
{
    const struct decoder_input *input = lookahead->input;
    VEC(size_t) syncs = {0};
    for (size_t at = decoder_find_sync(input->bytes, input->size, lookahead->read_until);
         at < input->size; at = decoder_find_sync(input->bytes, input->size, at + SYNC_BYTES))
        lookahead->is_out_of_memory |= !VEC_PUSH(&syncs, at);

    uint64_t timestamp = 0;
    for (size_t i = 0; i < syncs.count && !timestamp; i++) {
        read_period(lookahead, syncs.items[which == STREAM_FIRST ? i : syncs.count - 1 - i]);
        timestamp = marked_timestamp(lookahead, which);
    }
    VEC_FREE(&syncs);
    return timestamp;
}

void lookahead_free(struct lookahead *lookahead)
{
    packet_reader_free(&lookahead->reader);
    VEC_FREE(&lookahead->marks);
}
