#include "analysis/gate/verdicts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/** Points @text, unless it is NULL, at a copy. False if there is no memory. */
static bool keep(struct verdicts *verdicts, const char **text)
{
    if (!*text)
        return true;
    *text = arena_copy(&verdicts->storage, *text, strlen(*text));
    return *text != NULL;
}

struct error *verdicts_add(struct verdicts *verdicts, struct verdict verdict, const char *format,
                           ...)
{
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    TRY_ALLOC(length >= 0);

    verdict.message = message;
    bool is_added = keep(verdicts, &verdict.message) && keep(verdicts, &verdict.symbol) &&
                    keep(verdicts, &verdict.binary) && VEC_PUSH(&verdicts->list, verdict);
    free(message);
    TRY_ALLOC(is_added);
    verdicts->failures += !verdict.has_passed;
    return NULL;
}

void verdicts_free(struct verdicts *verdicts)
{
    VEC_FREE(&verdicts->list);
    arena_free(&verdicts->storage);
}
