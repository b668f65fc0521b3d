#include "base/table.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16
};

static bool table_grow(struct table *table)
{
    struct table grown = {
        .capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY,
        .count = table->count,
    };
    grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const struct table_slot *slot = &table->slots[i];
        if (slot->number)
            *table_probe(&grown, slot->key[0], slot->key[1]) = *slot;
    }
    free(table->slots);
    *table = grown;
    return true;
}

static bool table_store(struct table *table, struct table_slot entry)
{
    if (table->count >= table->capacity / 2 && !table_grow(table))
        return false;
    struct table_slot *slot = table_probe(table, entry.key[0], entry.key[1]);
    table->count += !slot->number;
    *slot = entry;
    return true;
}

bool table_put(struct table *table, uint64_t a, uint64_t b, void *pointer)
{
    return table_store(table, (struct table_slot){.key = {a, b}, .pointer = pointer});
}

bool table_put_number(struct table *table, uint64_t a, uint64_t b, size_t number)
{
    return table_store(table, (struct table_slot){.key = {a, b}, .number = number});
}

void table_remove(struct table *table, uint64_t a, uint64_t b)
{
    struct table_slot *slot = table->capacity ? table_probe(table, a, b) : NULL;
    if (!slot || !slot->number)
        return;
    *slot = (struct table_slot){0};
    table->count--;
    // Those that were stored beyond it could not be found across the hole, so they move up.
    for (size_t at = (size_t)(slot - table->slots) + 1;; at++) {
        struct table_slot *next = &table->slots[at & (table->capacity - 1)];
        struct table_slot entry = *next;
        if (!entry.number)
            return;
        *next = (struct table_slot){0};
        *table_probe(table, entry.key[0], entry.key[1]) = entry;
    }
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
