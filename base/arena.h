// Many small objects that never move and are freed together. A zeroed arena is empty.
#pragma once

#include "base/common.h"

struct arena {
    struct arena_chunk *chunks;
    size_t left; // free bytes in the newest chunk
};

/** Zeroed bytes, aligned for pointers and 64-bit integers, or NULL. */
void *arena_alloc(struct arena *arena, size_t size);

/** A copy of @size bytes, followed by a NUL, or NULL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);

void arena_free(struct arena *arena);
