#include "analysis/code/coverage.h"

#include "analysis/code/code_counts.h"

struct coverage_builder {
    struct coverage *coverage;
    struct code_counts code;
    struct table indexes; // of items, + 1, by their source_place or inlined source_function
};

/** The item for @key, which begins as @fresh. NULL if there is no memory. */
static struct coverage_item *item_for(struct coverage_builder *builder, const void *key,
                                      struct coverage_item fresh)
{
    struct coverage *coverage = builder->coverage;
    size_t number = table_get_number(&builder->indexes, (uintptr_t)key, 0);
    if (number)
        return &coverage->items.items[number - 1];
    if (!VEC_PUSH(&coverage->items, fresh) ||
        !table_put_number(&builder->indexes, (uintptr_t)key, 0, coverage->items.count))
        return NULL;
    return VEC_LAST(&coverage->items);
}

static struct coverage_item item_at(enum coverage_kind kind, const struct source_place *place)
{
    return (struct coverage_item){.kind = kind, .file = place->file, .line = place->line};
}

/** It lies where it is declared, or failing that at @place. */
static struct coverage_item function_item(const struct source_place *place, const char *name)
{
    struct coverage_item item = item_at(COVERAGE_FUNCTION, place);
    if (place->function && place->function->file && place->function->line) {
        item.file = place->function->file;
        item.line = place->function->line;
    }
    item.name = name;
    return item;
}

static struct error *credit_line(struct coverage_builder *builder, const struct source_place *place,
                                 uint64_t executions)
{
    struct coverage_item *line = item_for(builder, place, item_at(COVERAGE_LINE, place));
    TRY_ALLOC(line);
    line->executions = max_u64(line->executions, executions);
    return NULL;
}

/** gcc splits a function and may then inline the rest back into its start, which is no call. */
static bool is_own_rest(const struct source_function *inlined)
{
    const struct source_function *caller = inlined->inlined_at->function;
    return caller && caller->linkage_name == inlined->linkage_name &&
           inlined->inlined_at->line == inlined->line;
}

/** An inlined call has no one entry, so the first of its instructions that ran stands for it. */
static struct error *credit_inlined_calls(struct coverage_builder *builder,
                                          const struct source_place *place, uint64_t executions)
{
    for (; source_place_caller(place); place = source_place_caller(place)) {
        const struct source_function *function = place->function;
        if (is_own_rest(function))
            continue;
        struct coverage_item *call =
            item_for(builder, function, function_item(place, function->linkage_name));
        TRY_ALLOC(call);
        if (call->executions == 0)
            call->executions = executions;
        TRY(credit_line(builder, function->inlined_at, call->executions));
    }
    return NULL;
}

static struct error *add_function(struct coverage *coverage, const struct symbol *symbol,
                                  const struct source_place *place, uint64_t entries)
{
    // These are pieces of a function that is entered elsewhere.
    if (strstr(symbol->linkage_name, ".cold") || strstr(symbol->linkage_name, ".part."))
        return NULL;
    while (source_place_caller(place))
        place = source_place_caller(place);
    // Rust's older mangling has dots of its own, but always in pairs.
    const char *suffix = strchr(symbol->linkage_name, '.');
    while (suffix && suffix[1] == '.')
        suffix = strchr(suffix + 2, '.');
    char *name = suffix && suffix > symbol->linkage_name
                     ? strndup(symbol->linkage_name, (size_t)(suffix - symbol->linkage_name))
                     : strdup(symbol->linkage_name);
    struct coverage_item item =
        function_item(place, name ? names_intern(&coverage->names, name) : NULL);
    free(name);
    item.executions = entries;
    TRY_ALLOC(item.name && VEC_PUSH(&coverage->items, item));
    return NULL;
}

static struct error *add_branch(struct coverage *coverage, const struct source_place *place,
                                const struct code_step *step)
{
    struct coverage_item item = item_at(COVERAGE_BRANCH, place);
    item.executions = step->executions;
    item.taken = step->taken;
    item.order = coverage->items.count;
    TRY_ALLOC(VEC_PUSH(&coverage->items, item));
    return NULL;
}

static struct error *add_symbol(struct coverage_builder *builder, const struct symbol *symbol)
{
    struct coverage *coverage = builder->coverage;
    struct image *image = builder->code.image;
    struct code_walk walk = code_walk_over(&builder->code, symbol->start, symbol->end);
    for (struct code_step step; code_walk_next(&walk, &step);) {
        const struct source_place *place = NULL;
        TRY(source_lines_find(&coverage->lines, image, step.place.offset, &place));
        if (!place || step.is_data ||
            symbol_table_find(image_symbols(image), step.place.offset, NULL) != symbol)
            continue;
        if (step.place.offset == symbol->start)
            TRY(add_function(coverage, symbol, place, step.executions));
        if (step.is_conditional)
            TRY(add_branch(coverage, place, &step));
        TRY(credit_line(builder, place, step.executions));
        TRY(credit_inlined_calls(builder, place, step.executions));
    }
    return NULL;
}

struct error *coverage_add(struct coverage *coverage, const struct counts *counts,
                           const struct binary *binary, const struct filter *filter)
{
    struct coverage_builder builder = {.coverage = coverage};
    const symbol_table *symbols = image_symbols(binary->image);
    struct error *error = code_counts_build_binary(&builder.code, counts, binary);
    for (size_t i = 0; i < symbols->count && !error; i++) {
        const struct symbol *symbol = symbol_table_at(symbols, i);
        if (filter_passes_symbol(filter, symbol))
            error = add_symbol(&builder, symbol);
    }
    table_free(&builder.indexes);
    code_counts_free(&builder.code);
    return error;
}

static int compare_items(const void *a, const void *b)
{
    const struct coverage_item *first = a;
    const struct coverage_item *second = b;
    int order = first->file == second->file ? 0 : strcmp(first->file, second->file);
    if (!order)
        order = compare_u64(first->kind, second->kind);
    if (!order)
        order = compare_u64(first->line, second->line);
    if (!order)
        order = strcmp(first->name ? first->name : "", second->name ? second->name : "");
    return order ? order : compare_u64(first->order, second->order);
}

void coverage_finish(struct coverage *coverage)
{
    VEC_SORT(&coverage->items, compare_items);
    size_t kept = 0;
    VEC_FOR (item, &coverage->items) {
        if (item->kind == COVERAGE_FUNCTION && !item->name)
            continue;
        if (kept && compare_items(&coverage->items.items[kept - 1], item) == 0)
            coverage->items.items[kept - 1].executions += item->executions;
        else
            coverage->items.items[kept++] = *item;
    }
    coverage->items.count = kept;
}

void coverage_free(struct coverage *coverage)
{
    VEC_FREE(&coverage->items);
    source_lines_free(&coverage->lines);
    names_free(&coverage->names);
}
