#include "analysis/function_counter.h"

#define NO_SITE UINT32_MAX

enum {
    RECENT_PLACES = 1 << 15,
    LEAST_COUNTS_TO_MERGE = 64,
};

/** A function, and its count in the site that ran it last. */
struct function {
    const struct symbol *symbol;
    struct function_count *count;
    uint32_t site;
};

/** What is known of an offset in an image. */
struct place {
    const struct image *image;
    uint64_t offset;
    struct function *function;
    uint32_t room; // bytes up to the end of the function; 0 if there is none
    bool is_entry;
};

struct function_counter {
    struct counts *counts;
    struct table functions; // by symbol
    struct arena storage;
    struct place places[RECENT_PLACES];
};

struct function_counter *function_counter_new(struct counts *counts)
{
    struct function_counter *counter = calloc(1, sizeof(*counter));
    if (counter)
        counter->counts = counts;
    return counter;
}

void function_counter_free(struct function_counter *counter)
{
    if (!counter)
        return;
    table_free(&counter->functions);
    arena_free(&counter->storage);
    free(counter);
}

static struct function *function_of(const struct function_counter *counter,
                                    const struct symbol *symbol)
{
    return table_get(&counter->functions, (uintptr_t)symbol, 0);
}

/** False if there is no memory. */
NOT_INLINED static bool learn_place(struct function_counter *counter, struct place *place,
                                    struct image *image, uint64_t offset)
{
    uint64_t until = 0;
    const struct symbol *symbol = symbol_table_find(image_symbols(image), offset, &until);
    *place = (struct place){.image = image, .offset = offset};
    if (!symbol)
        return true;
    struct function *function = function_of(counter, symbol);
    if (!function) {
        function = arena_copy(&counter->storage, &(struct function){symbol, NULL, NO_SITE},
                              sizeof(*function));
        if (!function || !table_put(&counter->functions, (uintptr_t)symbol, 0, function))
            return false;
    }
    place->function = function;
    place->room = (uint32_t)min_u64(until - offset, UINT32_MAX);
    place->is_entry = symbol->start == offset;
    return true;
}

/** NULL if there is no memory. */
static inline const struct place *find_place(struct function_counter *counter, struct image *image,
                                             uint64_t offset)
{
    // The image's own address keeps the starts of all images from meeting.
    struct place *place = &counter->places[(offset / 4 + (uintptr_t)image) % RECENT_PLACES];
    bool is_known = place->offset == offset && place->image == image;
    return likely(is_known) || learn_place(counter, place, image, offset) ? place : NULL;
}

static bool holds(const struct place *place, const struct range *range)
{
    return range->size - 1 < place->room;
}

static void unlink_functions(struct function_counter *counter, uint32_t site)
{
    VEC_FOR (count, &counter->counts->sites.items[site].functions)
        function_of(counter, count->symbol)->site = NO_SITE;
}

/** Leaves @site one count for each function, and links each function to it. */
static void merge_counts(struct function_counter *counter, uint32_t site)
{
    struct site *owner = &counter->counts->sites.items[site];
    unlink_functions(counter, site);
    size_t kept = 0;
    VEC_FOR (count, &owner->functions) {
        struct function *function = function_of(counter, count->symbol);
        if (function->site == site) {
            function->count->instructions += count->instructions;
            function->count->branches += count->branches;
            function->count->cycles += count->cycles;
            function->count->entries += count->entries;
        } else {
            function->site = site;
            function->count = &owner->functions.items[kept++];
            *function->count = *count;
        }
    }
    owner->functions.count = kept;
}

/**
 * Gives @function a count in @site. It may have one there from the thread's last turn, but a search
 * costs more than merging them when the list is full. False if there is no memory.
 */
NOT_INLINED static bool link_function(struct function_counter *counter, struct function *function,
                                      uint32_t site)
{
    struct site *owner = &counter->counts->sites.items[site];
    if (owner->functions.count == owner->functions.capacity) {
        if (owner->functions.count >= LEAST_COUNTS_TO_MERGE)
            merge_counts(counter, site);
        if (owner->functions.count >= owner->functions.capacity / 4 * 3) {
            unlink_functions(counter, site); // their counts are about to move
            if (!VEC_RESERVE(&owner->functions, owner->functions.capacity / 2 + 1))
                return false;
        }
    }
    function->site = site;
    function->count = &owner->functions.items[owner->functions.count++];
    *function->count = (struct function_count){.symbol = function->symbol};
    return true;
}

struct error *function_counter_add_ranges(struct function_counter *counter, uint32_t site,
                                          const struct event *event, uint32_t *index)
{
    struct image *image = event->map->image;
    uint64_t shift = map_offset_of(event->map, 0);
    const struct range *range = event->ranges + *index;
    for (const struct range *end = event->ranges + event->range_count; range < end; range++) {
        const struct place *place = find_place(counter, image, range->start + shift);
        TRY_ALLOC(place);
        if (unlikely(!holds(place, range)))
            break;
        struct function *function = place->function;
        TRY_ALLOC(likely(function->site == site) || link_function(counter, function, site));
        struct function_count *count = function->count;
        count->instructions += range->instructions;
        count->branches += range_is_taken(range);
        count->entries += place->is_entry;
    }
    *index = (uint32_t)(range - event->ranges);
    return NULL;
}

struct error *function_counter_pass_ranges(struct function_counter *counter,
                                           const struct event *event, uint32_t *index)
{
    struct image *image = event->map->image;
    uint64_t shift = map_offset_of(event->map, 0);
    const struct range *range = event->ranges + *index;
    for (const struct range *end = event->ranges + event->range_count; range < end; range++) {
        const struct place *place = find_place(counter, image, range->start + shift);
        TRY_ALLOC(place);
        if (holds(place, range))
            break;
    }
    *index = (uint32_t)(range - event->ranges);
    return NULL;
}

struct error *function_counter_find(struct function_counter *counter, uint32_t site,
                                    uint64_t offset, struct function_count **count)
{
    struct image *image = counter->counts->sites.items[site].image;
    *count = NULL;
    if (!image)
        return NULL;
    const struct place *place = find_place(counter, image, offset);
    TRY_ALLOC(place);
    struct function *function = place->function;
    if (function) {
        TRY_ALLOC(function->site == site || link_function(counter, function, site));
        *count = function->count;
    }
    return NULL;
}
