// Builds little-endian bytes: the inverse of a cursor. A zeroed packer is empty.
//
// A failed allocation sets `failed`, which stays set. So a writer reads like the format's
// description, and checks once, before it uses the bytes.
#pragma once

#include "base/vec.h"

#include <endian.h>
#include <string.h>

struct packer {
    byte_vec bytes;
    bool failed;
};

static inline void pack_bytes(struct packer *packer, const void *bytes, size_t size)
{
    if (size && !byte_vec_append(&packer->bytes, bytes, size))
        packer->failed = true;
}

static inline void pack_u8(struct packer *packer, uint8_t value)
{
    pack_bytes(packer, &value, sizeof(value));
}

static inline void pack_u16(struct packer *packer, uint16_t value)
{
    value = htole16(value);
    pack_bytes(packer, &value, sizeof(value));
}

static inline void pack_u32(struct packer *packer, uint32_t value)
{
    value = htole32(value);
    pack_bytes(packer, &value, sizeof(value));
}

static inline void pack_i32(struct packer *packer, int32_t value)
{
    pack_u32(packer, (uint32_t)value);
}

static inline void pack_u64(struct packer *packer, uint64_t value)
{
    value = htole64(value);
    pack_bytes(packer, &value, sizeof(value));
}

static inline void pack_zeros(struct packer *packer, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_u8(packer, 0);
}

/** How many bytes take @size to a multiple of @alignment. */
static inline size_t padding_for(uint64_t size, size_t alignment)
{
    return (size_t)((alignment - size % alignment) % alignment);
}

/** Adds zeros until the whole length is a multiple of @alignment. */
static inline void pack_align(struct packer *packer, size_t alignment)
{
    pack_zeros(packer, padding_for(packer->bytes.count, alignment));
}

/** @text and its NUL. */
static inline void pack_string(struct packer *packer, const char *text)
{
    pack_bytes(packer, text, strlen(text) + 1);
}

/** @text and its NUL, then zeros until these make a multiple of @alignment. */
static inline void pack_padded_string(struct packer *packer, const char *text, size_t alignment)
{
    pack_string(packer, text);
    pack_zeros(packer, padding_for(strlen(text) + 1, alignment));
}

/** Exactly @width bytes: as much of @text as leaves room for a NUL, then zeros. */
static inline void pack_fixed_string(struct packer *packer, const char *text, size_t width)
{
    size_t length = strnlen(text, width - 1);
    pack_bytes(packer, text, length);
    pack_zeros(packer, width - length);
}

/** Appends what @part holds, and takes on its failure. */
static inline void pack_packer(struct packer *packer, const struct packer *part)
{
    pack_bytes(packer, part->bytes.items, part->bytes.count);
    packer->failed |= part->failed;
}

/** Drops the bytes, but keeps their memory and any failure. */
static inline void packer_clear(struct packer *packer)
{
    packer->bytes.count = 0;
}

static inline void packer_free(struct packer *packer)
{
    VEC_FREE(&packer->bytes);
}
