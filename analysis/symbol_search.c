#include "analysis/symbol_search.h"

#include "base/text.h"

#include <string.h>

/** Whether @full is @name with the suffix of a compiler's copy, or with C++ ABI tags. */
static bool has_only_suffix(const char *full, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(full, name, length) != 0)
        return false;
    const char *suffix = full + length;
    // "text[abi:cxx11]()::{lambda()#1}::operator()" is another function, declared within it.
    return *suffix == '.' ||
           (strncmp(suffix, "[abi:", strlen("[abi:")) == 0 && !strstr(suffix, "::"));
}

bool symbol_is_named(const struct symbol *symbol, const char *name)
{
    return symbol_has_name(symbol, name) || has_only_suffix(symbol->linkage_name, name) ||
           has_only_suffix(symbol->name, name);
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

struct error *symbol_search_try(struct symbol_search *search, struct symbol_match candidate)
{
    if (symbol_is_named(candidate.symbol, search->name))
        TRY_ALLOC(VEC_PUSH(&search->matches, candidate));
    else
        consider(search, candidate.symbol->name);
    return NULL;
}

struct error *symbol_search_in(struct symbol_search *search, struct image *image)
{
    const symbol_table *symbols = image_symbols(image);
    for (size_t i = 0; i < symbols->count; i++)
        TRY(symbol_search_try(search, (struct symbol_match){image, symbol_table_at(symbols, i)}));
    return NULL;
}

/** A compiler calls the versions of a function NAME.default, NAME.sve and so on. */
static bool has_version_in(const struct symbol_search *search, const struct image *image)
{
    VEC_FOR (match, &search->matches) {
        if (match->image == image && !match->symbol->is_ifunc &&
            strchr(match->symbol->linkage_name, '.'))
            return true;
    }
    return false;
}

bool symbol_search_misses_implementations(const struct symbol_search *search)
{
    VEC_FOR (match, &search->matches) {
        if (match->symbol->is_ifunc && !has_version_in(search, match->image))
            return true;
    }
    return false;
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
