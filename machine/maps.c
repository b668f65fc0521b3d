#include "machine/maps.h"

#include <search.h>

/** Maps that overlap compare equal, which is a total order among those that are current. */
static int compare_overlap(const void *a, const void *b)
{
    const struct map *first = a;
    const struct map *second = b;
    if (first->end <= second->start)
        return -1;
    return first->start >= second->end;
}

static struct error *note_change(struct maps *maps, uint64_t time)
{
    // Time 0 needs no entry, and so maps that have always been there can be added at any point.
    if (time && (maps->changes.count == 0 || VEC_LAST(&maps->changes)->time != time))
        TRY_ALLOC(VEC_PUSH(&maps->changes, (struct map_change){time}));
    return NULL;
}

/** Begins the part of @like from @start to @end, if there is one. Nothing current is in its way. */
static struct error *begin_part(struct maps *maps, struct arena *storage, const struct map *like,
                                uint64_t start, uint64_t end, uint64_t time)
{
    if (start >= end)
        return NULL;
    struct map *map = arena_alloc(storage, sizeof(*map));
    TRY_ALLOC(map);
    *map = (struct map){start,      end,         map_offset_of(like, start), time,
                        TIME_NEVER, like->image, like->is_ambiguous};
    TRY_ALLOC(VEC_PUSH(&maps->entries, (struct map_entry){.start = start, .map = map}) &&
              tsearch(map, &maps->current, compare_overlap));
    return note_change(maps, time);
}

static struct error *add_to_layer(struct maps *maps, struct arena *storage, struct map map)
{
    if (map.start >= map.end)
        return NULL;
    for (struct map **node; (node = tfind(&map, &maps->current, compare_overlap));) {
        struct map *old = *node;
        tdelete(old, &maps->current, compare_overlap);
        old->until = map.from;
        TRY(note_change(maps, map.from));
        TRY(begin_part(maps, storage, old, old->start, map.start, map.from));
        TRY(begin_part(maps, storage, old, map.end, old->end, map.from));
    }
    return map.image ? begin_part(maps, storage, &map, map.start, map.end, map.from) : NULL;
}

struct error *maps_add(struct maps *maps, struct arena *storage, struct map map)
{
    if (maps->jit && map.image && map.image->identity.kind != IMAGE_ANONYMOUS)
        TRY(add_to_layer(maps->jit, storage,
                         (struct map){.start = map.start, .end = map.end, .from = map.from}));
    return add_to_layer(maps, storage, map);
}

static struct maps *jit_layer(struct maps *maps, struct arena *storage)
{
    if (!maps->jit)
        maps->jit = arena_alloc(storage, sizeof(*maps->jit));
    return maps->jit;
}

struct error *maps_add_jit(struct maps *maps, struct arena *storage, struct map map, bool is_dated)
{
    TRY_ALLOC(jit_layer(maps, storage));
    map.is_ambiguous = !is_dated && tfind(&map, &maps->jit->current, compare_overlap);
    return add_to_layer(maps->jit, storage, map);
}

static int compare_entries(const void *a, const void *b)
{
    const struct map *first = ((const struct map_entry *)a)->map;
    const struct map *second = ((const struct map_entry *)b)->map;
    int order = compare_u64(first->start, second->start);
    return order ? order : compare_u64(first->from, second->from);
}

struct error *maps_add_beneath(struct maps *maps, struct arena *storage, struct map map)
{
    VEC_SORT(&maps->entries, compare_entries);
    uint64_t start = map.start;
    for (size_t i = 0, count = maps->entries.count; i < count; i++) {
        const struct map *other = maps->entries.items[i].map;
        if (other->from == other->until)
            continue;
        TRY(begin_part(maps, storage, &map, start, min_u64(other->start, map.end), 0));
        start = max_u64(start, other->end);
    }
    return begin_part(maps, storage, &map, start, map.end, 0);
}

struct error *maps_clear(struct maps *maps, uint64_t time)
{
    struct map all = {.end = UINT64_MAX, .from = time};
    if (maps->jit)
        TRY(add_to_layer(maps->jit, NULL, all));
    return add_to_layer(maps, NULL, all);
}

static struct error *inherit_layer(struct maps *maps, struct arena *storage,
                                   const struct maps *parent, uint64_t time)
{
    VEC_FOR (entry, &parent->entries) {
        const struct map *map = entry->map;
        if (map->until == TIME_NEVER)
            TRY(begin_part(maps, storage, map, map->start, map->end, time));
    }
    return NULL;
}

struct error *maps_inherit(struct maps *maps, struct arena *storage, const struct maps *parent,
                           uint64_t time)
{
    if (parent->jit) {
        TRY_ALLOC(jit_layer(maps, storage));
        TRY(inherit_layer(maps->jit, storage, parent->jit, time));
    }
    return inherit_layer(maps, storage, parent, time);
}

static void leave_map(void *map)
{
    (void)map; // the arena owns it
}

static void forget_current(struct maps *maps)
{
    tdestroy(maps->current, leave_map);
    maps->current = NULL;
}

void maps_freeze(struct maps *maps)
{
    for (struct maps *layer = maps; layer; layer = layer->jit) {
        forget_current(layer);
        VEC_SORT(&layer->entries, compare_entries);
        uint64_t greatest_end = 0;
        VEC_FOR (entry, &layer->entries)
            entry->greatest_end = greatest_end = max_u64(greatest_end, entry->map->end);
    }
}

void maps_free(struct maps *maps)
{
    for (struct maps *layer = maps; layer; layer = layer->jit) {
        forget_current(layer);
        VEC_FREE(&layer->entries);
        VEC_FREE(&layer->changes);
    }
}

static uint64_t last_change_by(const struct maps *maps, uint64_t time)
{
    uint64_t last = 0;
    for (const struct maps *layer = maps; layer; layer = layer->jit) {
        size_t count = VEC_COUNT_UP_TO(&layer->changes, time, time);
        last = count ? max_u64(last, layer->changes.items[count - 1].time) : last;
    }
    return last;
}

struct map_view maps_view(const struct maps *maps, uint64_t earliest, uint64_t latest)
{
    return (struct map_view){maps, last_change_by(maps, earliest), last_change_by(maps, latest)};
}

static bool view_has(const struct map_view *view, const struct map *map)
{
    return map->from <= view->latest && map->until > view->earliest && map->from < map->until;
}

static bool have_same_code(const struct map *a, const struct map *b)
{
    return a->image == b->image && a->start - a->offset == b->start - b->offset;
}

/** Shrinks @match to the addresses that no map with other code held during the view. */
static void keep_clear_of_rivals(const struct map_view *view, uint64_t address,
                                 struct map_match *match)
{
    const struct map_entry *entries = view->maps->entries.items;
    for (size_t at = VEC_COUNT_UP_TO(&view->maps->entries, start, match->end - 1);
         at > 0 && entries[at - 1].greatest_end > match->start; at--) {
        const struct map *rival = entries[at - 1].map;
        if (!view_has(view, rival) || have_same_code(rival, match->map))
            continue;
        if (rival->start > address) {
            match->end = min_u64(match->end, rival->start);
        } else if (rival->end <= address) {
            match->start = max_u64(match->start, rival->end);
        } else {
            match->is_ambiguous = true;
            match->start = max_u64(match->start, rival->start);
            match->end = min_u64(match->end, rival->end);
        }
    }
}

static struct map_match find_in_layer(const struct map_view *view, uint64_t address)
{
    struct map_match match = {.start = address, .end = add_saturating(address, 1)};
    if (!view->maps)
        return match;
    const struct map_entry *entries = view->maps->entries.items;
    for (size_t at = VEC_COUNT_UP_TO(&view->maps->entries, start, address);
         at > 0 && entries[at - 1].greatest_end > address; at--) {
        const struct map *map = entries[at - 1].map;
        if (map->end > address && view_has(view, map) &&
            (!match.map || map->from > match.map->from))
            match = (struct map_match){.map = map, .start = map->start, .end = map->end};
    }
    if (match.map && view->earliest != view->latest)
        keep_clear_of_rivals(view, address, &match);
    match.is_ambiguous |= match.map && match.map->is_ambiguous;
    return match;
}

/** Shrinks @match to the addresses around @address at which @layer never had a map. */
static void keep_clear_of_layer(const struct maps *layer, uint64_t address, struct map_match *match)
{
    const struct map_entry *entries = layer->entries.items;
    size_t before = VEC_COUNT_UP_TO(&layer->entries, start, address);
    if (before > 0)
        match->start = max_u64(match->start, min_u64(entries[before - 1].greatest_end, address));
    if (before < layer->entries.count)
        match->end = min_u64(match->end, entries[before].start);
}

struct map_match map_view_find(const struct map_view *view, uint64_t address)
{
    struct map_match plain = find_in_layer(view, address);
    if (!view->maps || !view->maps->jit)
        return plain;
    struct map_view jit_view = {view->maps->jit, view->earliest, view->latest};
    struct map_match jitted = find_in_layer(&jit_view, address);
    if (!jitted.map) {
        keep_clear_of_layer(view->maps->jit, address, &plain);
        return plain;
    }
    bool was_replaced = plain.map && plain.map->from >= jitted.map->until &&
                        plain.map->image->identity.kind != IMAGE_ANONYMOUS;
    jitted.is_ambiguous |= plain.is_ambiguous || was_replaced;
    return jitted;
}

const struct map *maps_find_rival(const struct maps *maps, const struct map *map, uint64_t address)
{
    const struct map *rival = NULL;
    for (const struct maps *layer = maps; layer; layer = layer->jit) {
        VEC_FOR (entry, &layer->entries) {
            const struct map *other = entry->map;
            if (other->start <= address && address < other->end && other->from <= map->from &&
                !have_same_code(other, map) && (!rival || other->from > rival->from))
                rival = other;
        }
    }
    return rival;
}

const uint8_t *map_code_at(const struct map *map, uint64_t address, size_t size)
{
    if (!map || address < map->start || address >= map->end || size > map->end - address)
        return NULL;
    uint64_t offset = map_offset_of(map, address);
    const struct segment *segment = image_segment_at(map->image, offset);
    if (!segment || size > segment->size - (offset - segment->offset))
        return NULL;
    return segment->bytes + (offset - segment->offset);
}

const struct symbol *map_symbol_at(const struct map *map, uint64_t address)
{
    return map ? symbol_table_find(image_symbols(map->image), map_offset_of(map, address), NULL)
               : NULL;
}
