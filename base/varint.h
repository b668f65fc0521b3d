// Unsigned LEB128 numbers: seven bits a byte, the lowest first, and a top bit that says "more".
#pragma once

#include "base/cursor.h"
#include "base/packer.h"

enum {
    VARINT_BITS = 7,
    VARINT_MORE = 1 << VARINT_BITS
};

static inline void pack_varint(struct packer *packer, uint64_t value)
{
    for (; value >= VARINT_MORE; value >>= VARINT_BITS)
        pack_u8(packer, (uint8_t)(value | VARINT_MORE));
    pack_u8(packer, (uint8_t)value);
}

/** One that does not fit in 64 bits is an overrun. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += VARINT_BITS) {
        uint8_t byte = cursor_u8(cursor);
        uint64_t bits = byte & (VARINT_MORE - 1);
        if (bits > UINT64_MAX >> shift)
            break;
        value |= bits << shift;
        if (!(byte & VARINT_MORE))
            return value;
    }
    cursor_skip(cursor, UINT64_MAX);
    return 0;
}
