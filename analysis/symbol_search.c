#include "analysis/symbol_search.h"

#include "base/text.h"
#include "machine/elf_symbols.h"

#include <string.h>

/** Also "parse(char const*)" for "parse", and the compiler's copies, such as "parse.part.0". */
static bool is_named(const struct symbol *symbol, const char *name)
{
    size_t length = strlen(name);
    return strcmp(symbol->linkage_name, name) == 0 ||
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

/** A symbol table keeps one name for each address, and the file has the others. */
static const struct symbol *find_alias(struct image *image, const char *name)
{
    const struct image_code *code = image_code(image);
    const struct elf_file *file = code->finding.file;
    uint64_t address = 0;
    uint64_t offset = 0;
    if (!file || file->type == ET_REL || !elf_file_find_symbol(file, name, &address) ||
        !segments_offset_of(&code->segments, address & ~UINT64_C(1), &offset))
        return NULL;
    const struct symbol *symbol = symbol_table_find(image_symbols(image), offset, NULL);
    return symbol && symbol->start == offset ? symbol : NULL;
}

struct error *symbol_search_in(struct symbol_search *search, struct image *image)
{
    const symbol_table *symbols = image_symbols(image);
    const struct symbol *alias = find_alias(image, search->name);
    for (size_t i = 0; i < symbols->count; i++) {
        const struct symbol *symbol = symbol_table_at(symbols, i);
        if (symbol == alias || is_named(symbol, search->name))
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
