#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES (32 * KIB)

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    uint64_t words[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    if (size > arena->left || !arena->chunks) {
        size_t chunk_size = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        struct arena_chunk *chunk = calloc(1, sizeof(*chunk) + chunk_size);
        if (!chunk)
            return NULL;
        chunk->older = arena->chunks;
        chunk->size = chunk_size;
        *arena = (struct arena){chunk, chunk_size};
    }
    void *object = (char *)arena->chunks->words + (arena->chunks->size - arena->left);
    arena->left -= size;
    return object;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = size < SIZE_MAX ? arena_alloc(arena, size + 1) : NULL;
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        free(chunk);
    }
    arena->left = 0;
}
