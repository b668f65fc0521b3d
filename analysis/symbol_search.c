#include "analysis/symbol_search.h"

#include "base/text.h"

#include <string.h>

/** Also "parse(char const*)" for "parse", and the compiler's copies, such as "parse.part.0". */
static bool is_named(const struct symbol *symbol, const char *name)
{
    size_t length = strlen(name);
    return symbol_has_name(symbol, name) ||
           (strncmp(symbol->name, name, length) == 0 &&
            (strchr("(.", symbol->name[length]) ||
             strstr(symbol->name + length, " [clone ") == symbol->name + length));
}

/** How far @name is from what was typed, or SIZE_MAX. One that holds all of that is near too. */
static size_t distance_of(const char *typed, const char *name)
{
    struct nearest_word nearest = {.typed = typed};
    nearest_word_consider(&nearest, name);
    if (nearest.word)
        return nearest.distance;
    return strlen(typed) >= 3 && strcasestr(name, typed) ? strlen(name) - strlen(typed) : SIZE_MAX;
}

static void consider(struct symbol_search *search, const char *name)
{
    size_t distance = distance_of(search->name, name);
    size_t at = 0;
    for (; at < search->nearest_count && search->nearest[at].distance <= distance; at++) {
        if (strcmp(search->nearest[at].name, name) == 0)
            return;
    }
    if (distance == SIZE_MAX || at == MAX_NEAREST_NAMES)
        return;
    search->nearest_count += search->nearest_count < MAX_NEAREST_NAMES;
    for (size_t i = search->nearest_count - 1; i > at; i--)
        search->nearest[i] = search->nearest[i - 1];
    search->nearest[at].name = name;
    search->nearest[at].distance = distance;
}

struct error *symbol_search_in(struct symbol_search *search, struct image *image)
{
    const symbol_table *symbols = image_symbols(image);
    for (size_t i = 0; i < symbols->count; i++) {
        const struct symbol *symbol = symbol_table_at(symbols, i);
        if (is_named(symbol, search->name))
            TRY_ALLOC(VEC_PUSH(&search->matches, (struct symbol_match){image, symbol}));
        else
            consider(search, symbol->name);
    }
    return NULL;
}

const char *symbol_search_suggest(const struct symbol_search *search, char *text, size_t size)
{
    *text = '\0';
    for (size_t i = 0; i < search->nearest_count; i++) {
        bool is_last = i + 1 == search->nearest_count;
        const char *between = is_last ? " or " : ", ";
        size_t length = strlen(text);
        snprintf(text + length, size - length, "%s'%s'%s", i ? between : "; did you mean ",
                 search->nearest[i].name, is_last ? "?" : "");
    }
    return text;
}

void symbol_search_free(struct symbol_search *search)
{
    VEC_FREE(&search->matches);
}
