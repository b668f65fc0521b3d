#include "base/names.h"

#include <string.h>

static uint64_t hash_fnv1a(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    return hash;
}

const char *names_intern(struct names *names, const char *text)
{
    uint64_t hash = hash_fnv1a(text);
    // The key's second word tells apart the strings that share a hash.
    uint64_t collisions = 0;
    for (const char *known; (known = table_get(&names->by_hash, hash, collisions)); collisions++) {
        if (strcmp(known, text) == 0)
            return known;
    }
    char *copy = arena_copy(&names->storage, text, strlen(text));
    return copy && table_put(&names->by_hash, hash, collisions, copy) ? copy : NULL;
}

void names_free(struct names *names)
{
    arena_free(&names->storage);
    table_free(&names->by_hash);
}
