// Packs the bytes of several trace IDs into 16-byte CoreSight frames, as a sink's formatter does.
//
// A zeroed framer is ready. Running out of memory sets `failed`, which stays set. `bytes` holds
// whole frames only, and the caller may drain it at any time.
#pragma once

#include "base/vec.h"

enum {
    FRAMER_FRAME_SIZE = 16
};

struct framer {
    byte_vec bytes;
    bool failed;

    uint8_t frame[FRAMER_FRAME_SIZE]; // the one being filled
    unsigned used;
    uint8_t trace_id; // whose bytes a reader takes the next ones for
};

void framer_free(struct framer *framer);

void framer_write(struct framer *framer, uint8_t trace_id, const void *bytes, size_t size);

/** Pads the last frame under the null ID. What follows can be read without what came before. */
void framer_flush(struct framer *framer);

/** Flushes, then writes the frame of four frame syncs with which Linux marks lost trace. */
void framer_barrier(struct framer *framer);
