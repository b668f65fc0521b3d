// CoreSight formatter frames: 16 bytes that interleave the bytes of several trace IDs.
//
// An even byte with bit 0 set is a new ID. Any other even byte is data, whose own bit 0 is kept in
// the frame's last byte. Odd bytes are always data.
#pragma once

#include "base/cursor.h"

enum {
    FRAME_BYTES = 16,
    FRAME_DATA_BYTES = 15,
    TRACE_ID_COUNT = 128,
    TRACE_ID_NOT_YET_SEEN = TRACE_ID_COUNT, // the owner of bytes before the first ID
};

/** ID 0 is padding, and those from 0x70 up are reserved for triggers and the like. */
static inline bool trace_id_is_source(unsigned id)
{
    return id > 0 && id < 0x70;
}

static inline bool frame_changes_id(const uint8_t *frame)
{
    return (load_u64(frame) | load_u64(frame + 8)) & UINT64_C(0x0001000100010001);
}

/** Linux writes four frame syncs over the first frame of a sink that has wrapped. */
static inline bool frame_is_barrier(const uint8_t *frame)
{
    const uint64_t two_syncs = UINT64_C(0x7fffffff7fffffff);
    return load_u64(frame) == two_syncs && load_u64(frame + 8) == two_syncs;
}

/** A frame's data bytes, and the ID that owns each. */
struct frame_contents {
    uint8_t bytes[FRAME_DATA_BYTES];
    uint8_t owners[FRAME_DATA_BYTES];
    size_t count;
};

/** @id is the one in force before the frame, and becomes the one after it. */
void frame_unpack(const uint8_t *frame, uint8_t *id, struct frame_contents *contents);

/**
 * Copies the bytes of @wanted_id out of @frame_count frames, and returns how many there are.
 * @out needs room for as many bytes as the frames have, and may be the frames themselves.
 */
size_t frames_extract(const uint8_t *frames, size_t frame_count, uint8_t wanted_id, uint8_t *id,
                      uint8_t *out);
