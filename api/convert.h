// Between the public types and the library's own, which are then free to change.
#pragma once

#include "decoder/decoder.h"

#include <etmscope/capture.h>

/** Holds a public constant to the library's, so that a cast converts it. */
#define SAME_VALUE(name) _Static_assert((int)ETMSCOPE_##name == (int)(name), #name " has changed")

/** A member that was added in an older struct's padding would be read from stray bytes. */
#define ENDS_WITH(tag, member)                                                                     \
    _Static_assert(offsetof(struct tag, member) + sizeof(((struct tag *)0)->member) ==             \
                       sizeof(struct tag),                                                         \
                   #tag " ends in padding")

static inline struct etmscope_error *public_error(struct error *error)
{
    return (struct etmscope_error *)error;
}

static inline const struct etmscope_map *public_map(const void *map)
{
    return map;
}

/**
 * Copies a caller's struct, which begins with its size and may be NULL, into @known. What an older
 * caller lacks is zero; a newer one is refused if it sets what this release does not know.
 */
MUST_CHECK struct error *sized_struct_read(const char *name, const void *given, void *known,
                                           size_t known_size);

/**
 * The other way: fills in all of @given but its size, with zeros beyond @known_size. False, with
 * nothing written, if the caller never set that size.
 */
MUST_CHECK bool sized_struct_write(void *given, const void *known, size_t known_size);

MUST_CHECK struct error *engine_from_public(uint32_t engine, enum engine_kind *out);

typedef VEC(struct etmscope_range) public_range_list;

/** Replaces the contents of @list. */
MUST_CHECK struct error *public_ranges_set(public_range_list *list, const struct range *ranges,
                                           size_t count);
