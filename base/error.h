// Errors: a code for programs and a message, with cause and remedy, for people.
// A function that can fail returns NULL or an error, which the caller then owns.
#pragma once

#include "base/common.h"

enum error_code {
    ERROR_NO_MEMORY = 1,
    ERROR_SYSTEM,      // the operating system refused
    ERROR_FORMAT,      // the input is not what it should be
    ERROR_UNSUPPORTED, // the input is sound, but of a kind that etmscope does not read
    ERROR_USAGE,       // the caller asked for something impossible
};

struct error {
    enum error_code code;
    const char *message;
};

MUST_CHECK __attribute__((returns_nonnull))
PRINTF_LIKE(2, 3) struct error *error_new(enum error_code code, const char *format, ...);

/** An ERROR_SYSTEM whose message ends in the text for errno. */
MUST_CHECK __attribute__((returns_nonnull))
PRINTF_LIKE(1, 2) struct error *error_from_errno(const char *format, ...);

extern struct error error_of_no_memory;

/** Allocates nothing. Inline, because clang-tidy 14 does not believe returns_nonnull. */
MUST_CHECK static inline struct error *error_no_memory(void)
{
    return &error_of_no_memory;
}

void error_free(struct error *error);
DEFINE_AUTO(error_free, error)

/** Returns @first, or if that is NULL @second, and frees the other. */
MUST_CHECK static inline struct error *error_keep_first(struct error *first, struct error *second)
{
    if (!first)
        return second;
    error_free(second);
    return first;
}

/** Returns the error of @call from the calling function, if there is one. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (unlikely(tried_))                                                                      \
            return tried_;                                                                         \
    } while (0)

/** Returns "out of memory" from the calling function if @allocation is NULL or false. */
#define TRY_ALLOC(allocation)                                                                      \
    do {                                                                                           \
        if (unlikely(!(allocation)))                                                               \
            return error_no_memory();                                                              \
    } while (0)
