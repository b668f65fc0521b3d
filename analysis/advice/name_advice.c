#include "analysis/advice/name_advice.h"

#include "analysis/advice/debug_advice.h"

enum {
    SUGGESTION_SIZE = 1024
};

static struct error *search_decoded(const struct image_set *images, struct symbol_search *search)
{
    VEC_FOR (image, &images->images) {
        if ((*image)->was_decoded)
            TRY(symbol_search_in(search, *image));
    }
    return NULL;
}

void advise_on_unknown_name(const struct symbol_search *search, note_list *notes)
{
    char suggestion[SUGGESTION_SIZE];
    notes_add(
        notes, "no function is called '%s'%s", search->name,
        search->nearest_count
            ? symbol_search_suggest(search, suggestion, sizeof(suggestion))
            : "; it may have been inlined. `etmscope report --sort sym` lists those that ran");
}

static void say_unknown(const struct image_set *images, const struct symbol_search *search,
                        note_list *notes)
{
    advise_on_unknown_name(search, notes);
    VEC_FOR (image, &images->images) {
        if ((*image)->was_decoded)
            advise_on_symbols(*image, notes);
    }
}

struct error *advise_on_function(const struct image_set *images, const char *name,
                                 const struct filter *filter, note_list *notes)
{
    struct symbol_search search = {.name = name};
    struct error *error = search_decoded(images, &search);
    VEC_FOR (match, &search.matches)
        notes_add(notes, "'%s' is in %s, but was never called %s", match->symbol->name,
                  match->image->identity.name,
                  filter_is_empty(filter) ? "in the trace" : "within the filters");
    if (search.matches.count == 0)
        say_unknown(images, &search, notes);
    symbol_search_free(&search);
    return error;
}

/** Quick, where a whole search would demangle every name and weigh it as a suggestion. */
static bool has_ifunc_named(struct image *image, const char *name)
{
    const symbol_table *symbols = image_symbols(image);
    for (size_t i = 0; i < symbols->count; i++) {
        if (symbols->items[i].is_ifunc && symbol_is_named(symbol_table_at(symbols, i), name))
            return true;
    }
    return false;
}

struct error *advise_on_ifunc(const struct image_set *images, const char *name, note_list *notes)
{
    struct symbol_search search = {.name = name};
    struct error *error = NULL;
    VEC_FOR (image, &images->images) {
        if (!error && (*image)->was_decoded && has_ifunc_named(*image, name))
            error = symbol_search_in(&search, *image);
    }
    if (symbol_search_misses_implementations(&search))
        notes_add(notes, "'%s' " IFUNC_ADVICE, name);
    symbol_search_free(&search);
    return error;
}

static void say_whole_name(const struct symbol_search *search, const struct filter *filter,
                           note_list *notes)
{
    VEC_FOR (match, &search->matches) {
        if (filter_passes_symbol(filter, match->symbol))
            return;
    }
    notes_add(notes, "--symbols takes whole names, as `report` shows them: '%s' is '%s' there",
              search->name, search->matches.items[0].symbol->name);
}

struct error *advise_on_symbol_filter(const struct image_set *images, const struct filter *filter,
                                      note_list *notes)
{
    // A list from a file can be long, and each name costs a pass over every symbol.
    enum {
        MOST_NAMES = 5
    };
    struct error *error = NULL;
    for (size_t i = 0; i < filter->symbols.count && i < MOST_NAMES && !error; i++) {
        struct symbol_search search = {.name = filter->symbols.items[i]};
        error = search_decoded(images, &search);
        if (search.matches.count)
            say_whole_name(&search, filter, notes);
        else if (strcmp(search.name, UNKNOWN_NAME) != 0)
            say_unknown(images, &search, notes);
        symbol_search_free(&search);
    }
    return error;
}
