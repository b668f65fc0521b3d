// In a frame, an even byte is a new ID if its bit 0 is set, and otherwise data. Odd bytes are data.
// The last byte holds a flag for each even byte: the data's true bit 0, or, for an ID, that the odd
// byte after it still belongs to the old ID.
#include "test-data/generator/framer.h"

#include <string.h>

enum {
    NULL_ID = 0,
    FLAGS_AT = FRAMER_FRAME_SIZE - 1,
};

void framer_free(struct framer *framer)
{
    VEC_FREE(&framer->bytes);
}

static void advance(struct framer *framer)
{
    if (++framer->used < FLAGS_AT)
        return;
    framer->failed |= !byte_vec_append(&framer->bytes, framer->frame, sizeof(framer->frame));
    memset(framer->frame, 0, sizeof(framer->frame));
    framer->used = 0;
}

static uint8_t flag_of(unsigned even_at)
{
    return (uint8_t)(1U << even_at % FRAMER_FRAME_SIZE / 2);
}

static void put_data(struct framer *framer, uint8_t byte)
{
    if (framer->used % 2 == 0 && byte & 1) {
        framer->frame[FLAGS_AT] |= flag_of(framer->used);
        byte &= 0xfe;
    }
    framer->frame[framer->used] = byte;
    advance(framer);
}

static void put_id(struct framer *framer, uint8_t trace_id)
{
    unsigned at = framer->used;
    if (at % 2) {
        // An ID needs an even place, so the old ID's last byte moves up to make room.
        at--;
        uint8_t bit_0 = framer->frame[FLAGS_AT] & flag_of(at) ? 1 : 0;
        framer->frame[at + 1] = framer->frame[at] | bit_0;
        framer->frame[FLAGS_AT] |= flag_of(at);
    }
    framer->frame[at] = (uint8_t)(trace_id << 1 | 1);
    framer->trace_id = trace_id;
    advance(framer);
}

void framer_write(struct framer *framer, uint8_t trace_id, const void *bytes, size_t size)
{
    if (size && trace_id != framer->trace_id)
        put_id(framer, trace_id);
    for (size_t i = 0; i < size; i++)
        put_data(framer, ((const uint8_t *)bytes)[i]);
}

void framer_flush(struct framer *framer)
{
    if (framer->used && framer->trace_id != NULL_ID)
        put_id(framer, NULL_ID);
    while (framer->used)
        put_data(framer, 0);
    framer->trace_id = NULL_ID;
}

void framer_barrier(struct framer *framer)
{
    static const uint8_t frame_sync[] = {0xff, 0xff, 0xff, 0x7f};
    framer_flush(framer);
    for (size_t i = 0; i < FRAMER_FRAME_SIZE / sizeof(frame_sync); i++)
        framer->failed |= !byte_vec_append(&framer->bytes, frame_sync, sizeof(frame_sync));
}
