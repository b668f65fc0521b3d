#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail_test(const char *format, ...)
{
    // cmocka's own printing cuts long messages short.
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) >= 0) {
        fflush(stdout);
        fprintf(stderr, "%s\n", message);
        free(message);
    }
    va_end(arguments);
    fail();
    abort();
}

void assert_no_error(struct error *error)
{
    if (error)
        fail_test("unexpected error: %s", error->message);
}

void assert_error(struct error *error, enum error_code code, const char *part)
{
    if (!error)
        fail_test("no error, where one about \"%s\" was expected", part);
    assert_contains(error->message, part);
    assert_int_equal(error->code, code);
    error_free(error);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_test("\"%s\" is not in:\n%s", part, text);
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail_test("out of memory");
    return text;
}
