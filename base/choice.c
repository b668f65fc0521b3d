#include "base/choice.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

struct error *option_choose(const char *option, const char *value, const char *const *names,
                            unsigned *index)
{
    char known[512] = "";
    struct nearest_word nearest = {.typed = value};
    for (*index = 0; names[*index]; (*index)++) {
        if (strcmp(value, names[*index]) == 0)
            return NULL;
        nearest_word_consider(&nearest, names[*index]);
        size_t length = strlen(known);
        snprintf(known + length, sizeof(known) - length, "%s%s", *index ? ", " : "", names[*index]);
    }
    *index = 0;
    if (nearest.word)
        return error_new(ERROR_USAGE, "%s: '%s' is not supported; did you mean '%s'? It takes %s",
                         option, value, nearest.word, known);
    return error_new(ERROR_USAGE, "%s: '%s' is not supported. It takes %s", option, value, known);
}
