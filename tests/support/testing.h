// cmocka, the headers that it needs before it, and a few more assertions.
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/** Fails the running test. Unlike cmocka's fail(), compilers know that it does not return. */
__attribute__((noreturn)) PRINTF_LIKE(1, 2) void fail_test(const char *format, ...);

/** Fails with the error's message, if there is one. */
void assert_no_error(struct error *error);

/** @error, which it frees, must have @code and a message that contains @part. */
void assert_error(struct error *error, enum error_code code, const char *part);

void assert_contains(const char *text, const char *part);

/** As asprintf(). The caller frees the result. */
__attribute__((returns_nonnull)) PRINTF_LIKE(1, 2) char *format_text(const char *format, ...);
