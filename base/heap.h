// A min-heap for merging sorted sequences. A zeroed one is empty.
#pragma once

#include "base/vec.h"

/** Ordered by time, then by each tie-breaker in turn. */
struct heap_entry {
    uint64_t time;
    uint64_t ties[2];
    void *item;
};

typedef VEC(struct heap_entry) heap;

static inline bool heap_entry_before(const struct heap_entry *a, const struct heap_entry *b)
{
    // With & and |, not && and ||: in a merge these comparisons cannot be predicted.
    bool wins_tie =
        (a->ties[0] < b->ties[0]) | ((a->ties[0] == b->ties[0]) & (a->ties[1] < b->ties[1]));
    return (a->time < b->time) | ((a->time == b->time) & wins_tie);
}

/** The least entry, or NULL. */
static inline const struct heap_entry *heap_top(const heap *entries)
{
    return entries->count ? entries->items : NULL;
}

/** Takes the least entry out and puts @entry in. */
static inline void heap_replace_top(heap *entries, struct heap_entry entry)
{
    struct heap_entry *items = entries->items;
    size_t at = 0;
    for (size_t child = 1; child < entries->count; child = 2 * at + 1) {
        if (child + 1 < entries->count)
            child += heap_entry_before(&items[child + 1], &items[child]);
        if (!heap_entry_before(&items[child], &entry))
            break;
        items[at] = items[child];
        at = child;
    }
    items[at] = entry;
}

/** Gives the least entry another time. It is quick where that entry mostly stays the least. */
static inline void heap_retime_top(heap *entries, uint64_t time)
{
    struct heap_entry *items = entries->items;
    items[0].time = time;
    if ((entries->count > 1 && items[1].time <= time) ||
        (entries->count > 2 && items[2].time <= time))
        heap_replace_top(entries, items[0]);
}

static inline void heap_pop(heap *entries)
{
    entries->count--;
    heap_replace_top(entries, entries->items[entries->count]);
}

/** False if there is no memory. */
MUST_CHECK static inline bool heap_push(heap *entries, struct heap_entry entry)
{
    if (!VEC_RESERVE(entries, 1))
        return false;
    size_t at = entries->count++;
    while (at > 0 && heap_entry_before(&entry, &entries->items[(at - 1) / 2])) {
        entries->items[at] = entries->items[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    entries->items[at] = entry;
    return true;
}
