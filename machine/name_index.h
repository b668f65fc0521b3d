// Numbers by name, for many look-ups in a long list of symbols. A zeroed index is empty.
#pragma once

#include "base/vec.h"

struct named_number {
    const char *name; // borrowed
    uint64_t number;
};

typedef VEC(struct named_number) name_index;

/** Call it once all entries have been pushed. */
void name_index_finish(name_index *index);

/** False if @name is absent, or has several different numbers. */
bool name_index_find(const name_index *index, const char *name, uint64_t *number);
