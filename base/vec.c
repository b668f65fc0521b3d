#include "base/vec.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 4
};

bool vec_grow(void *items_pointer, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    if (extra > SIZE_MAX / 2 - count)
        return false;
    size_t wanted = *capacity ? *capacity : FIRST_CAPACITY;
    while (wanted < count + extra)
        wanted *= 2;

    void *items;
    memcpy(&items, items_pointer, sizeof(items));
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof(items));
    *capacity = wanted;
    return true;
}

void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

size_t vec_count_up_to(const void *items, size_t count, size_t item_size, size_t field_offset,
                       uint64_t value)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t field;
        memcpy(&field, (const char *)items + middle * item_size + field_offset, sizeof(field));
        if (field <= value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

bool byte_vec_append(byte_vec *vec, const void *bytes, size_t size)
{
    if (size == 0)
        return true;
    if (!VEC_RESERVE(vec, size))
        return false;
    memcpy(vec->items + vec->count, bytes, size);
    vec->count += size;
    return true;
}
