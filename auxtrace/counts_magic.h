// How a counts file begins. The perf.data reader knows it only to say what it was given.
#pragma once

#include "base/common.h"

#include <string.h>

#define COUNTS_MAGIC "ETMCOUNT"

enum {
    COUNTS_MAGIC_BYTES = sizeof(COUNTS_MAGIC) - 1
};

static inline bool starts_with_counts_magic(const uint8_t *bytes, size_t size)
{
    return size >= COUNTS_MAGIC_BYTES && memcmp(bytes, COUNTS_MAGIC, COUNTS_MAGIC_BYTES) == 0;
}
