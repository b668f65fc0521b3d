#include "decoder/speculation.h"

#include <string.h>

enum {
    MAX_WAITING = 1 << 14 // real units have a depth of a hundred or so
};

static void clear(struct speculation *speculation)
{
    speculation->queue.count = speculation->oldest = 0;
    speculation->depth = speculation->unseen = 0;
    speculation->has_seen_trace_info = false;
}

void speculation_begin(struct speculation *speculation, struct flow *flow, element_fn *hand_on,
                       void *context)
{
    speculation->flow = flow;
    speculation->hand_on = hand_on;
    speculation->context = context;
    speculation->max_depth = flow->settings->idr8;
    clear(speculation);
}

void speculation_free(struct speculation *speculation)
{
    VEC_FREE(&speculation->queue);
}

static uint32_t p0_count(const struct element *element)
{
    return element->kind == ELEMENT_ATOMS ? element->count : element_is_p0(element);
}

/** These are true whether or not the instructions around them ran. */
static bool survives_cancel(const struct element *element)
{
    return element->kind == ELEMENT_TIMESTAMP || element->kind == ELEMENT_CYCLES ||
           element->kind == ELEMENT_TRACE_INFO;
}

static void enqueue(struct speculation *speculation, const struct element *element)
{
    if (VEC_PUSH(&speculation->queue, *element))
        speculation->depth += p0_count(element);
    else
        speculation->flow->is_out_of_memory = true;
}

static void reclaim_queue(struct speculation *speculation)
{
    size_t left = speculation->queue.count - speculation->oldest;
    if (speculation->oldest <= left)
        return;
    struct element *items = speculation->queue.items;
    memmove(items, items + speculation->oldest, left * sizeof(*items));
    speculation->queue.count = left;
    speculation->oldest = 0;
}

/** Hands on the @count oldest P0 elements, and all else up to the next one. */
static bool commit(struct speculation *speculation, uint64_t count)
{
    uint64_t unseen = min_u64(count, speculation->unseen);
    speculation->unseen -= unseen;
    count -= unseen;
    while (!speculation->unseen && speculation->oldest < speculation->queue.count) {
        struct element *element = &speculation->queue.items[speculation->oldest];
        uint32_t used = (uint32_t)min_u64(count, p0_count(element));
        count -= used;
        speculation->depth -= used;
        if (used == p0_count(element)) {
            speculation->hand_on(speculation->context, element);
            speculation->oldest++;
            continue;
        }
        if (used) {
            struct element atoms = *element;
            atoms.count = used;
            speculation->hand_on(speculation->context, &atoms);
            element->count -= used;
            element->value >>= used;
        }
        break;
    }
    reclaim_queue(speculation);
    return count == 0;
}

/** Removes the @count newest P0 elements, and the addresses and contexts after them. */
static bool cancel(struct speculation *speculation, uint64_t count)
{
    struct element *items = speculation->queue.items;
    size_t at = speculation->queue.count;
    while (count && at > speculation->oldest) {
        struct element *element = &items[--at];
        uint32_t used = (uint32_t)min_u64(count, p0_count(element));
        count -= used;
        speculation->depth -= used;
        if (used < p0_count(element))
            element->count -= used;
        else if (!survives_cancel(element))
            *element = (struct element){.kind = ELEMENT_OTHER};
    }
    size_t kept = at;
    for (; at < speculation->queue.count; at++) {
        if (items[at].kind != ELEMENT_OTHER)
            items[kept++] = items[at];
    }
    speculation->queue.count = kept;

    if (count > speculation->unseen)
        return false;
    speculation->unseen -= count;
    return true;
}

/** Flips the newest atom. The addresses after it were those of the wrong path. */
static bool mispredict(struct speculation *speculation)
{
    for (size_t at = speculation->queue.count; at > speculation->oldest;) {
        struct element *element = &speculation->queue.items[--at];
        if (element->kind == ELEMENT_ATOMS) {
            element->value ^= UINT64_C(1) << (element->count - 1);
            return true;
        }
        if (element->kind == ELEMENT_ADDRESS)
            element->kind = ELEMENT_CONTEXT;
    }
    return speculation->unseen > 0;
}

static uint64_t excess_over(const struct speculation *speculation, uint64_t wanted_depth)
{
    uint64_t depth = speculation->depth + speculation->unseen;
    return depth - min_u64(depth, wanted_depth);
}

/** Whatever goes beyond the greatest depth commits itself. */
static bool commit_at_least(struct speculation *speculation, uint64_t count)
{
    return commit(speculation, max_u64(count, excess_over(speculation, speculation->max_depth)));
}

static bool take_cancel(struct speculation *speculation, const struct element *element)
{
    if (element->added_atoms) {
        enqueue(speculation, &(struct element){.kind = ELEMENT_ATOMS,
                                               .offset = element->offset,
                                               .count = element->added_atoms,
                                               .value = element->value});
        commit_at_least(speculation, 0);
    }
    return cancel(speculation, element->count) &&
           (!element->is_mispredict || mispredict(speculation)) && commit(speculation, 0);
}

bool speculation_take(struct speculation *speculation, const struct element *element)
{
    if (speculation->queue.count - speculation->oldest > MAX_WAITING)
        return false;
    switch (element->kind) {
    case ELEMENT_COMMIT:
        return commit_at_least(speculation, element->count);
    case ELEMENT_CANCEL:
        return take_cancel(speculation, element);
    case ELEMENT_CYCLES:
        // The count is that of the last element which this packet commits.
        if (!commit_at_least(speculation, element->count))
            return false;
        speculation->hand_on(speculation->context, element);
        return true;
    case ELEMENT_TRACE_INFO:
        if (!speculation->has_seen_trace_info)
            speculation->unseen = element->count;
        // Or a damaged commit would hold back as many elements to the end of the stream.
        commit(speculation, excess_over(speculation, element->count));
        speculation->has_seen_trace_info = true;
        break;
    default:
        break;
    }
    enqueue(speculation, element);
    return commit_at_least(speculation, 0);
}

void speculation_discard(struct speculation *speculation)
{
    for (size_t at = speculation->oldest; at < speculation->queue.count; at++) {
        if (survives_cancel(&speculation->queue.items[at]))
            speculation->hand_on(speculation->context, &speculation->queue.items[at]);
    }
    clear(speculation);
}
