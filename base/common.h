// Small helpers that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define MUST_CHECK __attribute__((warn_unused_result))
/** Keeps a rare path out of the loop that calls it. */
#define COLD __attribute__((noinline, cold))
#define NOT_INLINED __attribute__((noinline))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define NS_PER_SECOND UINT64_C(1000000000)

/** Declares a local pointer that @release frees at the end of its scope. */
#define AUTO(release) __attribute__((cleanup(release##_at_exit)))

/** Makes @release, which must accept NULL, usable with AUTO. */
#define DEFINE_AUTO(release, tag)                                                                  \
    static inline void release##_at_exit(struct tag **object)                                      \
    {                                                                                              \
        release(*object);                                                                          \
    }

/** Hands on what an AUTO pointer owns. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t clamp_u64(uint64_t value, uint64_t low, uint64_t high)
{
    return min_u64(max_u64(value, low), high);
}

/** @a + @b, or UINT64_MAX where that would wrap. */
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return b > UINT64_MAX - a ? UINT64_MAX : a + b;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

/** For qsort comparators. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/** Bits @high to @low of @value, as Arm's manuals write value[high:low]. */
static inline uint32_t bit_field(uint64_t value, unsigned high, unsigned low)
{
    return (uint32_t)(value >> low & ((UINT64_C(2) << (high - low)) - 1));
}

static inline bool bit_is_set(uint64_t value, unsigned bit)
{
    return value >> bit & 1;
}
