#include "machine/symbols.h"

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
        order = compare_u64(strspn(first->name, "_"), strspn(second->name, "_"));
    if (!order)
        order = compare_u64(strlen(second->name), strlen(first->name));
    return order ? order : strcmp(first->name, second->name);
}

static const struct symbol *covering(const struct symbol *symbol, uint64_t offset)
{
    while (symbol && symbol->end <= offset)
        symbol = symbol->outer;
    return symbol;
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
            continue;
        }
        if (previous && !previous->is_sized)
            previous->end = min_u64(previous->end, symbol->start);
        symbol->outer = covering(previous, symbol->start);
        // A label inside a function is no function.
        if (symbol->is_sized || !symbol->outer)
            table->items[kept++] = *symbol;
    }
    table->count = kept;
}

const struct symbol *symbol_table_find(const symbol_table *table, uint64_t offset, uint64_t *until)
{
    size_t before = VEC_COUNT_UP_TO(table, start, offset);
    const struct symbol *symbol = before ? covering(&table->items[before - 1], offset) : NULL;
    if (until) {
        uint64_t next = before < table->count ? table->items[before].start : UINT64_MAX;
        *until = symbol ? min_u64(symbol->end, next) : next;
    }
    return symbol;
}
