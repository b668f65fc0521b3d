// The one way to read untrusted little-endian bytes.
//
// A read past the end gives zeros and sets `overrun`, which stays set. So a parser reads like the
// format's description, and checks once, before it uses what it read.
#pragma once

#include "base/common.h"

#include <endian.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

/** Consumes @size bytes and points at them, or returns NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (unlikely(size > cursor->left || !cursor->at)) {
        cursor->overrun |= size > 0;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at += size;
    cursor->left -= (size_t)size;
    return bytes;
}

/** As cursor_bytes(), for @count items whose total size may not fit in 64 bits. */
static inline const uint8_t *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    bool too_large = __builtin_mul_overflow(count, (uint64_t)item_size, &size);
    return cursor_bytes(cursor, too_large ? UINT64_MAX : size);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

/** Consumes @size bytes and gives them a cursor of their own. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return (struct cursor){bytes, bytes ? (size_t)size : 0, cursor->overrun};
}

static inline uint16_t load_u16(const void *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof(value));
    return le16toh(value);
}

static inline uint32_t load_u32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof(value));
    return le32toh(value);
}

static inline uint64_t load_u64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof(value));
    return le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    const uint8_t *bytes = cursor_bytes(cursor, sizeof(uint8_t));
    return bytes ? *bytes : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    const uint8_t *bytes = cursor_bytes(cursor, sizeof(uint16_t));
    return bytes ? load_u16(bytes) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    const uint8_t *bytes = cursor_bytes(cursor, sizeof(uint32_t));
    return bytes ? load_u32(bytes) : 0;
}

static inline int32_t cursor_i32(struct cursor *cursor)
{
    return (int32_t)cursor_u32(cursor);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    const uint8_t *bytes = cursor_bytes(cursor, sizeof(uint64_t));
    return bytes ? load_u64(bytes) : 0;
}

/** Consumes a string and its NUL. One with no NUL is an overrun, and gives "". */
static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    const uint8_t *text = cursor_bytes(cursor, end ? (uint64_t)(end - cursor->at) + 1 : UINT64_MAX);
    return text ? (const char *)text : "";
}
