#include "machine/symbols.h"

#include "machine/demangle.h"

#include <stdatomic.h>
#include <string.h>

/** Aliases go best first, by perf's preferences, so that both tools print the same name. */
static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *first = a;
    const struct symbol *second = b;
    int order = compare_u64(first->start, second->start);
    if (!order)
        order = compare_u64(second->is_sized, first->is_sized);
    if (!order)
        order = compare_u64(second->binding, first->binding);
    if (!order)
        order = compare_u64(strspn(first->linkage_name, "_"), strspn(second->linkage_name, "_"));
    if (!order)
        order = compare_u64(strlen(second->linkage_name), strlen(first->linkage_name));
    return order ? order : strcmp(first->linkage_name, second->linkage_name);
}

static const struct symbol *covering(const struct symbol *symbol, uint64_t offset)
{
    while (symbol && symbol->end <= offset)
        symbol = symbol->outer;
    return symbol;
}

/** Keeps the names of the @count symbols at @others, unless there is no memory. */
static void add_aliases(struct symbol *symbol, const struct symbol *others, size_t count)
{
    symbol->aliases = count ? calloc(count + 1, sizeof(*symbol->aliases)) : NULL;
    for (size_t i = 0; symbol->aliases && i < count; i++)
        symbol->aliases[i] = others[i].linkage_name;
}

void symbol_table_finish(symbol_table *table)
{
    VEC_SORT(table, compare_symbols);
    size_t kept = 0;
    VEC_FOR (symbol, table) {
        struct symbol *previous = kept ? &table->items[kept - 1] : NULL;
        if (previous && previous->start == symbol->start) {
            if (symbol->is_sized)
                previous->end = max_u64(previous->end, symbol->end);
            previous->is_ifunc |= symbol->is_ifunc;
            continue;
        }
        if (previous && !previous->is_sized)
            previous->end = min_u64(previous->end, symbol->start);
        symbol->outer = covering(previous, symbol->start);
        // A label inside a function is no function.
        if (!symbol->is_sized && symbol->outer)
            continue;
        const struct symbol *last = symbol;
        while (last < VEC_LAST(table) && last[1].start == symbol->start)
            last++;
        add_aliases(symbol, symbol + 1, (size_t)(last - symbol));
        table->items[kept++] = *symbol;
    }
    table->count = kept;
}

COLD static void give_name(struct symbol *symbol)
{
    char *demangled = demangle(symbol->linkage_name);
    const char *none = NULL;
    const char *name = demangled ? demangled : symbol->linkage_name;
    if (!atomic_compare_exchange_strong(&symbol->name, &none, name))
        free(demangled); // another thread was quicker
}

const struct symbol *symbol_table_at(const symbol_table *table, size_t index)
{
    struct symbol *symbol = &table->items[index];
    if (unlikely(!symbol->name))
        give_name(symbol);
    return symbol;
}

const struct symbol *symbol_table_find(const symbol_table *table, uint64_t offset, uint64_t *until)
{
    size_t before = VEC_COUNT_UP_TO(table, start, offset);
    const struct symbol *symbol = before ? covering(&table->items[before - 1], offset) : NULL;
    if (until) {
        uint64_t next = before < table->count ? table->items[before].start : UINT64_MAX;
        *until = symbol ? min_u64(symbol->end, next) : next;
    }
    return symbol ? symbol_table_at(table, (size_t)(symbol - table->items)) : NULL;
}

bool symbol_has_name(const struct symbol *symbol, const char *name)
{
    for (const char **alias = symbol->aliases; alias && *alias; alias++) {
        if (strcmp(*alias, name) == 0)
            return true;
    }
    return strcmp(symbol->name, name) == 0 || strcmp(symbol->linkage_name, name) == 0;
}

void symbol_table_keep_mangled(symbol_table *table)
{
    VEC_FOR (symbol, table)
        symbol->name = symbol->linkage_name;
}

void symbol_table_free(symbol_table *table)
{
    VEC_FOR (symbol, table) {
        const char *name = symbol->name;
        if (name != symbol->linkage_name)
            free((char *)name);
        free(symbol->aliases);
    }
    VEC_FREE(table);
}
