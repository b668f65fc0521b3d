#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Never written to: it is not const only because errors are handed around as owned pointers.
struct error error_of_no_memory = {ERROR_NO_MEMORY, "out of memory"};

PRINTF_LIKE(3, 0)
static struct error *error_format(enum error_code code, const char *cause, const char *format,
                                  va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        return error_no_memory();

    size_t size = strlen(text) + (cause ? strlen(": ") + strlen(cause) : 0) + 1;
    struct error *error = malloc(sizeof(*error) + size);
    if (error) {
        char *message = (char *)(error + 1);
        snprintf(message, size, "%s%s%s", text, cause ? ": " : "", cause ? cause : "");
        *error = (struct error){code, message};
    }
    free(text);
    return error ? error : error_no_memory();
}

struct error *error_new(enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_format(code, NULL, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_from_errno(const char *format, ...)
{
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof(buffer));
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_format(ERROR_SYSTEM, cause, format, arguments);
    va_end(arguments);
    return error;
}

void error_free(struct error *error)
{
    if (error != &error_of_no_memory)
        free(error);
}
