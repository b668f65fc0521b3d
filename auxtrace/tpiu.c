#include "auxtrace/tpiu.h"

#include "auxtrace/frames.h"
#include "base/packer.h"

#define FRAME_SYNC UINT32_C(0x7fffffff)
#define READ_BYTES (64 * KIB)

enum {
    HALF_SYNC = 0x7fff,
    DSTREAM_BLOCK_BYTES = 512,
    DSTREAM_TRACE_BYTES = 504,
};

struct deframer {
    struct packer input; // read, but not yet looked at
    struct packer output;
    uint8_t frame[FRAME_BYTES];
    size_t filled;
    bool is_synced;
};

static void take_frame_sync(struct deframer *deframer)
{
    for (size_t i = 0; deframer->filled && i < FRAME_BYTES / sizeof(FRAME_SYNC); i++)
        pack_u32(&deframer->output, FRAME_SYNC);
    deframer->filled = 0;
    deframer->is_synced = true;
}

/**
 * Takes a sync or one byte, and returns its size. Syncs cannot be mistaken for trace, because
 * 0xff in an even byte of a frame would be the forbidden ID 0x7f.
 */
static size_t take_next(struct deframer *deframer, const uint8_t *bytes, size_t size)
{
    if (size >= sizeof(uint32_t) && load_u32(bytes) == FRAME_SYNC) {
        take_frame_sync(deframer);
        return sizeof(uint32_t);
    }
    if (!deframer->is_synced)
        return 1;
    if (deframer->filled % 2 == 0 && size >= sizeof(uint16_t) && load_u16(bytes) == HALF_SYNC)
        return sizeof(uint16_t);
    deframer->frame[deframer->filled++] = bytes[0];
    if (deframer->filled == FRAME_BYTES) {
        pack_bytes(&deframer->output, deframer->frame, FRAME_BYTES);
        deframer->filled = 0;
    }
    return 1;
}

/** Unless @is_last, leaves the bytes with which a sync may begin. */
static void take_input(struct deframer *deframer, bool is_last)
{
    byte_vec *input = &deframer->input.bytes;
    size_t held_back = is_last ? 0 : sizeof(FRAME_SYNC) - 1;
    size_t at = 0;
    while (at + held_back < input->count)
        at += take_next(deframer, input->items + at, input->count - at);
    input->count -= at;
    if (input->count)
        memmove(input->items, input->items + at, input->count);
}

/** @bytes begin at a block. */
static void take_blocks(struct deframer *deframer, const uint8_t *bytes, size_t size,
                        bool is_dstream, bool is_last)
{
    size_t trace_bytes = is_dstream ? DSTREAM_TRACE_BYTES : DSTREAM_BLOCK_BYTES;
    for (size_t at = 0; at < size; at += DSTREAM_BLOCK_BYTES)
        pack_bytes(&deframer->input, bytes + at, (size_t)min_u64(trace_bytes, size - at));
    take_input(deframer, is_last);
}

static struct error *extract(struct deframer *deframer, const struct source *port, bool is_dstream,
                             struct source *frames)
{
    uint8_t bytes[READ_BYTES];
    for (uint64_t offset = 0; offset < port->size; offset += READ_BYTES) {
        size_t size = (size_t)min_u64(READ_BYTES, port->size - offset);
        TRY(source_read(port, offset, bytes, size));
        take_blocks(deframer, bytes, size, is_dstream, offset + size == port->size);
        TRY_ALLOC(!deframer->input.failed && !deframer->output.failed);
        TRY(source_append(frames, deframer->output.bytes.items, deframer->output.bytes.count));
        packer_clear(&deframer->output);
    }
    return NULL;
}

struct error *tpiu_extract_frames(const struct source *port, bool is_dstream, struct source *frames)
{
    struct deframer deframer = {0};
    struct error *error = extract(&deframer, port, is_dstream, frames);
    packer_free(&deframer.input);
    packer_free(&deframer.output);
    return error;
}

struct error *tpiu_extract_sample(const byte_vec *port, bool is_dstream, byte_vec *frames)
{
    struct deframer deframer = {0};
    take_blocks(&deframer, port->items, port->count, is_dstream, true);
    bool has_failed = deframer.input.failed || deframer.output.failed;
    packer_free(&deframer.input);
    *frames = deframer.output.bytes;
    return has_failed ? error_no_memory() : NULL;
}
