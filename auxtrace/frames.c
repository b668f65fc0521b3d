#include "auxtrace/frames.h"

static void contents_add(struct frame_contents *contents, unsigned byte, uint8_t owner)
{
    contents->bytes[contents->count] = (uint8_t)byte;
    contents->owners[contents->count++] = owner;
}

void frame_unpack(const uint8_t *frame, uint8_t *id, struct frame_contents *contents)
{
    contents->count = 0;
    for (unsigned at = 0; at < FRAME_DATA_BYTES; at += 2) {
        bool flag = bit_is_set(frame[FRAME_BYTES - 1], at / 2);
        uint8_t next_owner = *id;
        if (frame[at] & 1) {
            // The flag of an ID delays it by one byte.
            *id = frame[at] >> 1;
            next_owner = flag ? next_owner : *id;
        } else {
            contents_add(contents, frame[at] | flag, *id);
        }
        if (at + 1 < FRAME_DATA_BYTES)
            contents_add(contents, frame[at + 1], next_owner);
    }
}

/** Moves four bits to bit 0 of the four even bytes of a word. */
static uint64_t spread_flags(unsigned flags)
{
    return (flags & 0xf) * UINT64_C(0x0000200040008001) & UINT64_C(0x0001000100010001);
}

static void copy_plain_frame(const uint8_t *frame, uint8_t *out)
{
    unsigned flags = frame[FRAME_BYTES - 1];
    uint64_t words[2] = {htole64(load_u64(frame) | spread_flags(flags)),
                         htole64(load_u64(frame + 8) | spread_flags(flags >> 4))};
    memcpy(out, words, sizeof(words));
}

size_t frames_extract(const uint8_t *frames, size_t frame_count, uint8_t wanted_id, uint8_t *id,
                      uint8_t *out)
{
    size_t size = 0;
    for (const uint8_t *frame = frames; frame_count-- > 0; frame += FRAME_BYTES) {
        if (frame_changes_id(frame)) {
            struct frame_contents contents;
            frame_unpack(frame, id, &contents);
            for (size_t i = 0; i < contents.count; i++) {
                if (contents.owners[i] == wanted_id)
                    out[size++] = contents.bytes[i];
            }
        } else if (*id == wanted_id) {
            copy_plain_frame(frame, out + size);
            size += FRAME_DATA_BYTES;
        }
    }
    return size;
}
