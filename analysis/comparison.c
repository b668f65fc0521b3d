#include "analysis/comparison.h"

#include <string.h>

static int compare_names(const void *a, const void *b)
{
    const struct symbol_change *first = a;
    const struct symbol_change *second = b;
    int order = strcmp(first->binary, second->binary);
    return order ? order : strcmp(first->symbol, second->symbol);
}

static int compare_changes(const void *a, const void *b)
{
    struct change first = ((const struct symbol_change *)a)->change;
    struct change second = ((const struct symbol_change *)b)->change;
    int order = compare_u64(change_size(second), change_size(first));
    if (!order)
        order = compare_u64(second.after, first.after);
    return order ? order : compare_names(a, b);
}

static struct error *add_side(struct comparison *comparison, const struct measurement *side,
                              enum comparison_scope scope, bool is_before)
{
    VEC_FOR (count, &side->symbols) {
        uint64_t ran = scope == COMPARE_ALL ? count->instructions : count->user_instructions;
        struct symbol_change row = {count->binary, count->symbol,
                                    is_before ? (struct change){ran, 0} : (struct change){0, ran}};
        if (ran)
            TRY_ALLOC(VEC_PUSH(&comparison->symbols, row));
    }
    return NULL;
}

static void merge_symbols(struct comparison *comparison)
{
    VEC_SORT(&comparison->symbols, compare_names);
    struct symbol_change *rows = comparison->symbols.items;
    size_t kept = 0;
    VEC_FOR (row, &comparison->symbols) {
        if (kept && compare_names(&rows[kept - 1], row) == 0) {
            rows[kept - 1].change.before += row->change.before;
            rows[kept - 1].change.after += row->change.after;
        } else {
            rows[kept++] = *row;
        }
    }
    comparison->symbols.count = kept;
}

struct error *comparison_make(struct comparison *comparison, const struct measurement *before,
                              const struct measurement *after, enum comparison_scope scope)
{
    comparison->total = scope == COMPARE_ALL
                            ? (struct change){before->instructions, after->instructions}
                            : (struct change){before->user_instructions, after->user_instructions};
    TRY(add_side(comparison, before, scope, true));
    TRY(add_side(comparison, after, scope, false));
    merge_symbols(comparison);
    VEC_SORT(&comparison->symbols, compare_changes);
    return NULL;
}

void comparison_free(struct comparison *comparison)
{
    VEC_FREE(&comparison->symbols);
}
