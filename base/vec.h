// Growable arrays of any type. A zeroed one is empty. Growing moves the items.
#pragma once

#include "base/common.h"

#include <stdlib.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/** Makes room for @extra more items. False if there is no memory. */
#define VEC_RESERVE(vec, extra)                                                                    \
    (likely((vec)->capacity - (vec)->count >= (extra)) ||                                          \
     vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count, (extra), sizeof(*(vec)->items)))

/** Appends the value given. False if there is no memory. The test of `items` is for analysers. */
#define VEC_PUSH(vec, ...)                                                                         \
    (VEC_RESERVE(vec, 1) && likely((vec)->items) &&                                                \
     ((vec)->items[(vec)->count] = (__VA_ARGS__), ++(vec)->count))

#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])

/** Loops with @item pointing at each item in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): @item is a name that the macro declares
#define VEC_FOR(item, vec)                                                                         \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         (vec)->count && item < (vec)->items + (vec)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

/** In a vector sorted by the uint64_t @field: how many items have it at or below @value. */
#define VEC_COUNT_UP_TO(vec, field, value)                                                         \
    vec_count_up_to((vec)->items, (vec)->count, sizeof(*(vec)->items),                             \
                    offsetof(__typeof__(*(vec)->items), field), (value))

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

typedef VEC(uint8_t) byte_vec;

MUST_CHECK bool byte_vec_append(byte_vec *vec, const void *bytes, size_t size);

// For the macros above.
bool vec_grow(void *items_pointer, size_t *capacity, size_t count, size_t extra, size_t item_size);
void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *));
size_t vec_count_up_to(const void *items, size_t count, size_t item_size, size_t field_offset,
                       uint64_t value);
