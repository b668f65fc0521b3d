#include "analysis/stacks/functions.h"

#include "analysis/symbol_search.h"
#include "timeline/filter.h"

#include <inttypes.h>
#include <stdio.h>

static bool saves_context(const char *name)
{
    name += strspn(name, "_");
    size_t length = strcspn(name, "@");
    static const char *const names[] = {"setjmp", "sigsetjmp", "getcontext"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (length == strlen(names[i]) && strncmp(name, names[i], length) == 0)
            return true;
    }
    return false;
}

static const char *name_by_address(struct function_set *set, struct image *image, uint64_t offset)
{
    if (!image || !image_segment_at(image, offset))
        return UNKNOWN_NAME;
    char name[sizeof("0xffffffffffffffff")];
    int length = snprintf(name, sizeof(name), "0x%" PRIx64, image_link_address(image, offset));
    return arena_copy(&set->storage, name, (size_t)length);
}

static const struct function *function_at(struct function_set *set, struct image *image,
                                          const struct symbol *symbol, uint64_t offset)
{
    uint64_t entry = symbol ? symbol->start : offset;
    struct function *function = table_get(&set->by_entry, (uintptr_t)image, entry);
    if (function)
        return function;
    function = arena_alloc(&set->storage, sizeof(*function));
    if (!function)
        return NULL;
    *function = (struct function){
        .image = image,
        .symbol = symbol,
        .entry = entry,
        .name = symbol ? symbol->name : name_by_address(set, image, offset),
        .index = set->functions.count,
        .saves_context = symbol && saves_context(symbol->name),
    };
    bool is_added = function->name && VEC_PUSH(&set->functions, function) &&
                    table_put(&set->by_entry, (uintptr_t)image, entry, function);
    return is_added ? function : NULL;
}

COLD static const struct function_span *add_span(struct function_set *set, const struct map *map,
                                                 uint64_t address)
{
    struct function_span *span = arena_alloc(&set->storage, sizeof(*span));
    if (!span)
        return NULL;
    *span = (struct function_span){.start = address, .end = address + 1};
    uint64_t offset = map ? map_offset_of(map, address) : 0;
    const struct symbol *symbol = NULL;
    if (map) {
        const symbol_table *symbols = image_symbols(map->image);
        uint64_t until;
        symbol = symbol_table_find(symbols, offset, &until);
        // Back to where the symbol before this place begins or ends, whichever is nearer.
        size_t before = VEC_COUNT_UP_TO(symbols, start, offset);
        const struct symbol *previous = before ? &symbols->items[before - 1] : NULL;
        uint64_t since = !previous ? 0 : previous == symbol ? symbol->start : previous->end;
        span->start -= min_u64(offset - min_u64(since, offset), address - map->start);
        span->end = address + min_u64(until - offset, map->end - address);
    }
    span->function = function_at(set, map ? map->image : NULL, symbol, offset);
    return span->function && table_put(&set->spans, (uintptr_t)map, address, span) ? span : NULL;
}

const struct function_span *function_set_find(struct function_set *set, const struct map *map,
                                              uint64_t address)
{
    const struct function_span *span = table_get(&set->spans, (uintptr_t)map, address);
    return likely(span) ? span : add_span(set, map, address);
}

void function_set_free(struct function_set *set)
{
    VEC_FREE(&set->functions);
    table_free(&set->by_entry);
    table_free(&set->spans);
    arena_free(&set->storage);
}

/** By linkage names, since demangling drops the suffix. */
static bool has_suffix_on(const struct function *part, const struct function *whole,
                          const char *suffix)
{
    if (!part->symbol || !whole->symbol || part->image != whole->image)
        return false;
    size_t length = strlen(whole->symbol->linkage_name);
    return strncmp(part->symbol->linkage_name, whole->symbol->linkage_name, length) == 0 &&
           strncmp(part->symbol->linkage_name + length, suffix, strlen(suffix)) == 0;
}

bool function_is_part_of(const struct function *part, const struct function *whole)
{
    return has_suffix_on(part, whole, ".cold");
}

bool function_is_rest_of(const struct function *rest, const struct function *start)
{
    return has_suffix_on(rest, start, ".part.");
}

bool function_is_called(const struct function *function, const char *name)
{
    return function->symbol ? symbol_is_named(function->symbol, name)
                            : strcmp(function->name, name) == 0;
}
