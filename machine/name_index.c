#include "machine/name_index.h"

#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct named_number *)a)->name, ((const struct named_number *)b)->name);
}

void name_index_finish(name_index *index)
{
    VEC_SORT(index, compare_names);
    size_t kept = 0;
    for (size_t first = 0, next = 0; first < index->count; first = next) {
        const struct named_number *entry = &index->items[first];
        bool is_unique = true;
        for (; next < index->count && compare_names(entry, &index->items[next]) == 0; next++)
            is_unique &= index->items[next].number == entry->number;
        if (is_unique)
            index->items[kept++] = *entry;
    }
    index->count = kept;
}

bool name_index_find(const name_index *index, const char *name, uint64_t *number)
{
    const struct named_number key = {.name = name};
    const struct named_number *found =
        index->count ? bsearch(&key, index->items, index->count, sizeof(key), compare_names) : NULL;
    if (found)
        *number = found->number;
    return found != NULL;
}
