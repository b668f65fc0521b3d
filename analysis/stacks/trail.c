#include "analysis/stacks/trail.h"

static bool entries_equal(const struct trail_entry *a, const struct trail_entry *b, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        if (a[i].branch.from != b[i].branch.from || a[i].branch.to != b[i].branch.to ||
            a[i].flags != b[i].flags || a[i].gap != b[i].gap || a[i].tid != b[i].tid ||
            a[i].body_length != b[i].body_length || a[i].repeats != b[i].repeats)
            return false;
    }
    return true;
}

/** Where the branch, or the whole loop, that ends at @end begins. */
static size_t start_of_item(const struct trail *trail, size_t end)
{
    return end - 1 - trail->entries.items[end - 1].body_length;
}

/** Folds the newest entries into those before them, if they are the same. */
static bool fold(struct trail *trail)
{
    struct trail_entry *entries = trail->entries.items;
    size_t end = trail->entries.count;
    for (size_t start = start_of_item(trail, end); start > 0 && end - start <= TRAIL_LONGEST_BODY;
         start = start_of_item(trail, start)) {
        size_t length = end - start;
        struct trail_entry *before = &entries[start - 1];
        if (before->body_length == length &&
            entries_equal(before - length, &entries[start], length)) {
            before->repeats++;
            trail->entries.count = start;
            return true;
        }
        if (start >= length && entries_equal(&entries[start - length], &entries[start], length)) {
            entries[start] = (struct trail_entry){.body_length = (uint32_t)length, .repeats = 2};
            trail->entries.count = start + 1;
            return true;
        }
    }
    return false;
}

size_t trail_start_of_last(const struct trail *trail, size_t wanted)
{
    size_t start = trail->entries.count;
    for (size_t found = 0; start > 0 && found < wanted;) {
        for (size_t item_start = start_of_item(trail, start); start > item_start; start--)
            found += trail->entries.items[start - 1].body_length == 0;
    }
    return start;
}

struct error *trail_add(struct trail *trail, const struct sample *sample, size_t wanted)
{
    struct trail_entry entry = {
        .branch = {sample->ip, sample->target, sample->map, sample->target_map},
        .flags = sample->flags,
        .gap = sample->kind == SAMPLE_OF_GAP ? sample->event->detail : GAP_NONE,
        .tid = sample->event->task.tid,
    };
    TRY_ALLOC(VEC_PUSH(&trail->entries, entry));
    while (fold(trail))
        continue;

    // Folding can still take back two bodies, and the wanted ones must be left even then.
    size_t kept = wanted + 2 * (size_t)TRAIL_LONGEST_BODY;
    if (trail->entries.count >= 4 * kept) {
        size_t start = trail_start_of_last(trail, kept);
        trail->entries.count -= start;
        memmove(trail->entries.items, trail->entries.items + start,
                trail->entries.count * sizeof(entry));
    }
    return NULL;
}

void trail_free(struct trail *trail)
{
    VEC_FREE(&trail->entries);
}
