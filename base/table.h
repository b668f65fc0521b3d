// A hash table from two 64-bit words to a pointer or an index. A zeroed one is empty.
// Look-ups are inline, because the walker and the counters make one for each branch.
#pragma once

#include "base/common.h"

struct table_slot {
    uint64_t key[2];
    union {
        void *pointer;
        size_t number;
    }; // zero marks a free slot, so it cannot be stored
};

struct table {
    struct table_slot *slots;
    size_t capacity; // zero or a power of two
    size_t count;
};

/** The slot that holds the key, or the free one where it would go. Needs a capacity. */
static inline struct table_slot *table_probe(const struct table *table, uint64_t a, uint64_t b)
{
    uint64_t hash = (a ^ (b * UINT64_C(0xff51afd7ed558ccd))) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = (size_t)(hash >> 32);; at++) {
        struct table_slot *slot = &table->slots[at & (table->capacity - 1)];
        if ((slot->key[0] == a && slot->key[1] == b) || !slot->number)
            return slot;
    }
}

/** The pointer stored under the key, or NULL. */
static inline void *table_get(const struct table *table, uint64_t a, uint64_t b)
{
    return table->capacity ? table_probe(table, a, b)->pointer : NULL;
}

/** The number stored under the key, or 0. */
static inline size_t table_get_number(const struct table *table, uint64_t a, uint64_t b)
{
    return table->capacity ? table_probe(table, a, b)->number : 0;
}

/** Stores or replaces a value, which must not be NULL or 0. False if there is no memory. */
MUST_CHECK bool table_put(struct table *table, uint64_t a, uint64_t b, void *pointer);
MUST_CHECK bool table_put_number(struct table *table, uint64_t a, uint64_t b, size_t number);

/** Does nothing if the key is not there. */
void table_remove(struct table *table, uint64_t a, uint64_t b);

void table_free(struct table *table);

/** Two 32-bit IDs as one key word. */
static inline uint64_t table_key_pair(int32_t high, int32_t low)
{
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}
