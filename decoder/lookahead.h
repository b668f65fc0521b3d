// When the next instructions ran, as far as timestamps tell. Hardware puts the timestamp for a
// restart after the first atoms, whose code must be chosen before it arrives; so this reads ahead.
#pragma once

#include "decoder/packets.h"

/** A timestamp, or with 0 a break in the trace. */
struct time_mark {
    uint64_t offset;
    uint64_t timestamp;
};

/** Must not move once it has been used. A zeroed one is ready for lookahead_begin(). */
struct lookahead {
    // The decoder keeps these up to date.
    size_t offset;      // of the packet that it is at
    size_t sync_offset; // of the sync point before that
    uint64_t last_timestamp;
    bool has_restarted; // a Trace On, exception or context has come since the last timestamp

    const struct decoder_input *input;
    struct packet_reader reader;
    VEC(struct time_mark) marks;
    size_t read_until;
    bool is_out_of_memory;
};

MUST_CHECK struct error *lookahead_begin(struct lookahead *lookahead,
                                         const struct decoder_input *input);

/** The first or last timestamp other than 0 in the input, or 0. */
uint64_t lookahead_find_timestamp(struct lookahead *lookahead, enum stream_end which);

void lookahead_free(struct lookahead *lookahead);
