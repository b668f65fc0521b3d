#include "auxtrace/rings.h"

#include "auxtrace/frames.h"

enum {
    MAX_BUFFER_PADDING = 7
}; // perf pads each buffer to 8 bytes, and offsets do not count that

/** Offsets from here up are nonsense, and leave room to add sizes without wrapping. */
#define OFFSET_LIMIT (UINT64_C(1) << 62)

static struct ring *ring_new(struct ring_set *set, int32_t cpu, int32_t tid)
{
    struct ring *ring = arena_alloc(&set->storage, sizeof(*ring));
    if (!ring || !VEC_PUSH(&set->rings, ring))
        return NULL;
    *ring = (struct ring){.cpu = cpu, .tid = tid, .index = set->rings.count - 1};
    return ring;
}

static struct ring *ring_of(struct ring_set *set, int32_t cpu, int32_t tid)
{
    if (cpu >= 0)
        tid = -1;
    struct ring *ring = table_get(&set->by_owner, table_key_pair(cpu, tid), 0);
    if (ring)
        return ring;
    ring = ring_new(set, cpu, tid);
    return ring && table_put(&set->by_owner, table_key_pair(cpu, tid), 0, ring) ? ring : NULL;
}

struct error *ring_set_add_whole(struct ring_set *set, const struct source *bytes, bool is_raw)
{
    struct ring *ring = ring_new(set, -1, -1);
    TRY_ALLOC(ring && VEC_PUSH(&ring->buffers, (struct ring_buffer){0, {bytes, 0, bytes->size}}));
    struct piece whole = {
        .ring = ring,
        .size = bytes->size,
        .is_raw = is_raw,
        .starts_anywhere = true,
        .cpu = -1,
        .tid = -1,
    };
    if (whole.size)
        TRY_ALLOC(VEC_PUSH(&set->pieces, whole));
    return NULL;
}

struct error *ring_set_add_buffer(struct ring_set *set, const struct auxtrace_record *record,
                                  struct extent bytes)
{
    struct ring *ring = ring_of(set, record->cpu, record->tid);
    TRY_ALLOC(ring);
    set->is_per_thread |= record->cpu < 0;
    if (bytes.size)
        TRY_ALLOC(VEC_PUSH(&ring->buffers,
                           (struct ring_buffer){min_u64(record->offset, OFFSET_LIMIT), bytes}));
    return NULL;
}

struct error *ring_set_add_aux(struct ring_set *set, const struct aux_record *record, int32_t cpu,
                               int32_t tid, uint64_t time)
{
    struct aux_record bounded = {min_u64(record->offset, OFFSET_LIMIT),
                                 min_u64(record->size, OFFSET_LIMIT), record->flags};
    if (bounded.flags & AUX_OVERWRITE) {
        bounded.size = min_u64(bounded.size, bounded.offset);
        bounded.offset -= bounded.size;
    }
    TRY_ALLOC(VEC_PUSH(&set->aux_entries, (struct aux_entry){bounded, cpu, tid, time, NULL}));
    return NULL;
}

static uint64_t buffer_end(const struct ring_buffer *buffer)
{
    return buffer->offset + buffer->bytes.size;
}

static int compare_buffers(const void *a, const void *b)
{
    const struct ring_buffer *first = a;
    const struct ring_buffer *second = b;
    int order = compare_u64(first->offset, second->offset);
    return order ? order : compare_u64(second->bytes.size, first->bytes.size);
}

/** Sorts the buffers and removes overlaps, which are padding, or a snapshot saved twice. */
static void ring_tidy(struct ring *ring)
{
    VEC_SORT(&ring->buffers, compare_buffers);
    size_t kept = 0;
    VEC_FOR (buffer, &ring->buffers) {
        struct ring_buffer *previous = kept ? &ring->buffers.items[kept - 1] : NULL;
        if (previous && buffer_end(buffer) + MAX_BUFFER_PADDING < buffer_end(previous))
            continue;
        if (previous && buffer->offset == previous->offset)
            continue;
        if (previous && buffer->offset < buffer_end(previous))
            previous->bytes.size = buffer->offset - previous->offset;
        ring->buffers.items[kept++] = *buffer;
    }
    ring->buffers.count = kept;
}

/** The first run of saved bytes in [*start, *end), across adjoining buffers. False if none. */
static bool ring_find_saved(const struct ring *ring, uint64_t *start, uint64_t *end)
{
    const struct ring_buffer *buffers = ring->buffers.items;
    size_t at = VEC_COUNT_UP_TO(&ring->buffers, offset, *start);
    if (at > 0 && buffer_end(&buffers[at - 1]) > *start)
        at--;
    if (*start >= *end || at == ring->buffers.count || buffers[at].offset >= *end)
        return false;

    *start = max_u64(*start, buffers[at].offset);
    while (buffer_end(&buffers[at]) < *end && at + 1 < ring->buffers.count &&
           buffers[at + 1].offset == buffer_end(&buffers[at]))
        at++;
    *end = min_u64(*end, buffer_end(&buffers[at]));
    return true;
}

static struct error *add_loss(struct ring_set *set, struct piece like, uint64_t offset,
                              uint64_t unsaved_bytes)
{
    like.offset = offset;
    like.size = 0;
    like.lost_bytes = unsaved_bytes;
    like.is_unsaved = unsaved_bytes > 0;
    TRY_ALLOC(VEC_PUSH(&set->pieces, like));
    return NULL;
}

/** Adds what is saved of @whole from @start on. With @is_announced, what is not saved is a loss. */
static struct error *add_saved_parts(struct ring_set *set, struct piece whole, uint64_t start,
                                     bool is_announced)
{
    uint64_t whole_end = whole.offset + whole.size;
    uint64_t done = start;
    for (uint64_t end = whole_end; ring_find_saved(whole.ring, &start, &end); end = whole_end) {
        if (is_announced && start > done)
            TRY(add_loss(set, whole, done, start - done));
        if (!is_announced && !whole.starts_anywhere && end - start <= MAX_BUFFER_PADDING) {
            start = end;
            continue;
        }
        struct piece part = whole;
        // Frames count from the start of the whole.
        part.offset = start + (whole.is_raw ? 0 : (whole.offset - start) % FRAME_BYTES);
        part.size = end - min_u64(part.offset, end);
        if (part.size)
            TRY_ALLOC(VEC_PUSH(&set->pieces, part));
        done = start = end;
    }
    if (is_announced && done < whole_end)
        TRY(add_loss(set, whole, done, whole_end - done));
    return NULL;
}

/** Trace whose AUX record was lost, or cut off the file, is still trace. */
static struct error *add_unannounced(struct ring_set *set, struct piece like, uint64_t start,
                                     uint64_t end)
{
    if (start >= end || !ring_find_saved(like.ring, &start, &(uint64_t){end}))
        return NULL;
    like.offset = start;
    like.size = end - start;
    like.cpu = like.ring->cpu;
    like.tid = like.ring->tid;
    return add_saved_parts(set, like, start, false);
}

static struct error *ring_cut(struct ring_set *set, const struct ring *ring,
                              const struct aux_entry *entries, size_t count,
                              const struct cut_options *options)
{
    struct piece piece = {
        .ring = ring, .is_raw = options->is_raw, .starts_anywhere = options->is_snapshot};
    size_t pieces_before = set->pieces.count;
    uint64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        const struct aux_record *aux = &entries[i].record;
        piece.offset = aux->offset;
        piece.size = aux->size;
        piece.is_raw = (aux->flags & AUX_FORMAT_MASK) == AUX_FORMAT_RAW;
        piece.starts_anywhere = options->is_snapshot || aux->flags & AUX_OVERWRITE;
        piece.cpu = ring->cpu >= 0 ? ring->cpu : entries[i].cpu;
        piece.tid = ring->cpu >= 0 ? entries[i].tid : ring->tid;
        piece.time = entries[i].time;

        // In snapshot mode, bytes outside the records are stale, and unsaved ones overwritten.
        if (!piece.starts_anywhere)
            TRY(add_unannounced(set, piece, done, aux->offset));
        TRY(add_saved_parts(set, piece, max_u64(done, aux->offset), !piece.starts_anywhere));
        done = max_u64(done, aux->offset + aux->size);
        if (aux->flags & (AUX_TRUNCATED | AUX_PARTIAL | AUX_COLLISION))
            TRY(add_loss(set, piece, done, 0));
        piece.previous_time = piece.time;
    }
    piece.time = options->end_time;
    if (piece.starts_anywhere && set->pieces.count > pieces_before)
        return NULL;
    return add_unannounced(set, piece, piece.starts_anywhere ? 0 : done, 2 * OFFSET_LIMIT);
}

static int compare_aux_entries(const void *a, const void *b)
{
    const struct aux_entry *first = a;
    const struct aux_entry *second = b;
    int order = compare_u64(first->ring->index, second->ring->index);
    if (!order)
        order = compare_u64(first->record.offset, second->record.offset);
    return order ? order : compare_u64(first->record.size, second->record.size);
}

static int compare_pieces(const void *a, const void *b)
{
    const struct piece *first = a;
    const struct piece *second = b;
    int order = compare_u64(first->time, second->time);
    if (!order)
        order = compare_u64(first->ring->index, second->ring->index);
    if (!order)
        order = compare_u64(first->offset, second->offset);
    return order ? order : compare_u64(first->size, second->size);
}

static struct ring *ring_of_aux(struct ring_set *set, const struct aux_entry *entry)
{
    // An old per-thread file may not say whose a record is; with one ring there is no doubt.
    bool names_owner = set->is_per_thread ? entry->tid >= 0 : entry->cpu >= 0;
    if (!names_owner && set->rings.count == 1)
        return set->rings.items[0];
    return ring_of(set, set->is_per_thread ? -1 : entry->cpu, entry->tid);
}

struct error *ring_set_cut(struct ring_set *set, const struct cut_options *options)
{
    VEC_FOR (entry, &set->aux_entries)
        TRY_ALLOC(entry->ring = ring_of_aux(set, entry));
    VEC_SORT(&set->aux_entries, compare_aux_entries);

    size_t first = 0;
    VEC_FOR (ring, &set->rings) {
        size_t end = first;
        while (end < set->aux_entries.count && set->aux_entries.items[end].ring == *ring)
            end++;
        ring_tidy(*ring);
        const struct aux_entry *entries = end > first ? &set->aux_entries.items[first] : NULL;
        TRY(ring_cut(set, *ring, entries, end - first, options));
        first = end;
    }
    VEC_FREE(&set->aux_entries);
    VEC_SORT(&set->pieces, compare_pieces);
    return NULL;
}

struct error *ring_read(const struct ring *ring, uint64_t offset, uint8_t *bytes, size_t size)
{
    size_t at = VEC_COUNT_UP_TO(&ring->buffers, offset, offset) - 1;
    for (size_t done = 0; done < size; at++) {
        const struct ring_buffer *buffer = &ring->buffers.items[at];
        uint64_t skipped = offset + done - buffer->offset;
        size_t part = (size_t)min_u64(size - done, buffer->bytes.size - skipped);
        TRY(source_read(buffer->bytes.source, buffer->bytes.offset + skipped, bytes + done, part));
        done += part;
    }
    return NULL;
}

void ring_set_free(struct ring_set *set)
{
    VEC_FOR (ring, &set->rings)
        VEC_FREE(&(*ring)->buffers);
    VEC_FREE(&set->rings);
    VEC_FREE(&set->aux_entries);
    VEC_FREE(&set->pieces);
    table_free(&set->by_owner);
    arena_free(&set->storage);
}
