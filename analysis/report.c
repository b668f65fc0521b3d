#include "analysis/report.h"

#include "base/text.h"

#include <stdio.h>

const struct sort_key_spec sort_key_specs[SORT_KEY_COUNT] = {
    [KEY_COMM] = {"comm", NULL, "Command", false}, [KEY_PID] = {"pid", "tgid", "PID", true},
    [KEY_TID] = {"tid", NULL, "TID", true},        [KEY_CPU] = {"cpu", NULL, "CPU", true},
    [KEY_DSO] = {"dso", NULL, "Object", false},    [KEY_SYM] = {"sym", "symbol", "Symbol", false},
};

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
    for (size_t i = 0; i < order->count; i++) {
        if (order->keys[i] == key)
            return true;
    }
    return false;
}

static struct error *add_key(struct sort_order *order, const char *name)
{
    char known[128] = "";
    for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
        const struct sort_key_spec *spec = &sort_key_specs[key];
        if (strcmp(name, spec->name) == 0 || (spec->alias && strcmp(name, spec->alias) == 0)) {
            if (!sort_order_has(order, key))
                order->keys[order->count++] = key;
            return NULL;
        }
        size_t length = strlen(known);
        snprintf(known + length, sizeof(known) - length, "%s%s", key ? ", " : "", spec->name);
    }
    return error_new(ERROR_USAGE, "--sort: the key '%s' is not supported; etmscope has %s", name,
                     known);
}

struct error *sort_order_parse(struct sort_order *order, const char *list)
{
    char *copy = strdup(list);
    TRY_ALLOC(copy);
    struct error *error = NULL;
    char *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name && !error;
         name = strtok_r(NULL, ", ", &rest))
        error = add_key(order, name);
    free(copy);
    if (!error && order->count == 0)
        return error_new(ERROR_USAGE, "--sort needs at least one key, such as tid,sym");
    return error;
}

struct counts_options report_needs(const struct sort_order *order, const struct filter *filter)
{
    return (struct counts_options){
        .filter = filter,
        .by_cpu = sort_order_has(order, KEY_CPU),
        .by_run = sort_order_has(order, KEY_SYM) || filter->symbols.count > 0,
    };
}

struct report_builder {
    struct report *report;
    const struct counts *counts;
    const struct filter *filter;
    struct table row_indexes; // by site and symbol, + 1
};

static struct error *add_totals(struct report_builder *builder, size_t site_index,
                                const struct symbol *symbol, const struct totals *totals)
{
    struct report *report = builder->report;
    size_t number = table_get_number(&builder->row_indexes, site_index, (uintptr_t)symbol);
    const struct site *site = &builder->counts->sites.items[site_index];
    if (!number) {
        const struct cell cells[SORT_KEY_COUNT] = {
            [KEY_COMM].name = site->task.comm ? site->task.comm : UNKNOWN_NAME,
            [KEY_PID].number = site->task.pid,
            [KEY_TID].number = site->task.tid,
            [KEY_CPU].number = site->cpu,
            [KEY_DSO].name = site->image ? site->image->identity.name : UNKNOWN_NAME,
            [KEY_SYM].name = symbol ? symbol->name : UNKNOWN_NAME,
        };
        struct report_row row = {0};
        for (size_t i = 0; i < report->order.count; i++)
            row.cells[report->order.keys[i]] = cells[report->order.keys[i]];
        number = report->rows.count + 1;
        TRY_ALLOC(VEC_PUSH(&report->rows, row) &&
                  table_put_number(&builder->row_indexes, site_index, (uintptr_t)symbol, number));
    }
    struct totals part = *totals;
    if (site->image && !image_is_in_kernel(site->image))
        part.user_instructions = part.instructions;
    totals_add(&report->rows.items[number - 1].totals, &part);
    totals_add(&report->totals, &part);
    return NULL;
}

/** How many instructions of @run begin before the offset @end. */
static uint64_t instructions_before(struct image *image, const struct run_count *run, uint64_t end)
{
    if (end >= run->start + run->size)
        return run->instructions;
    if (run->isa != ISA_T32)
        return (end - run->start + 3) / 4;
    uint64_t count = 0;
    for (uint64_t at = run->start; at < end; count++) {
        const struct segment *segment = image_segment_at(image, at);
        at += instruction_size(ISA_T32, segment->bytes + (at - segment->offset));
    }
    return count;
}

/** A run can go on from one function into the next. */
static struct error *add_run(struct report_builder *builder, const struct run_count *run)
{
    struct image *image = builder->counts->sites.items[run->site].image;
    uint64_t offset = run->start;
    uint64_t counted = 0;
    do {
        uint64_t until = UINT64_MAX;
        const struct symbol *symbol =
            image ? symbol_table_find(image_symbols(image), offset, &until) : NULL;
        uint64_t through = instructions_before(image, run, until);
        struct totals totals = {.instructions = (through - counted) * run->executions};
        if (symbol && symbol->start == offset)
            totals.entries = run->executions;
        if (through == run->instructions) {
            totals.branches = run->taken;
            totals.cycles = run->cycles;
        }
        if (filter_passes_symbol(builder->filter, symbol))
            TRY(add_totals(builder, run->site, symbol, &totals));
        offset = until;
        counted = through;
    } while (counted < run->instructions);
    return NULL;
}

static struct error *add_counts(struct report_builder *builder)
{
    const struct counts *counts = builder->counts;
    if (report_needs(&builder->report->order, builder->filter).by_run) {
        VEC_FOR (run, &counts->runs)
            TRY(add_run(builder, run));
        return NULL;
    }
    for (size_t i = 0; i < counts->sites.count; i++)
        TRY(add_totals(builder, i, NULL, &counts->sites.items[i].totals));
    return NULL;
}

static int compare_keys(const void *a, const void *b)
{
    const struct cell *first = ((const struct report_row *)a)->cells;
    const struct cell *second = ((const struct report_row *)b)->cells;
    for (size_t key = 0; key < SORT_KEY_COUNT; key++) {
        int order = first[key].name
                        ? strcmp(first[key].name, second[key].name)
                        : compare_u64((uint64_t)first[key].number, (uint64_t)second[key].number);
        if (order)
            return order;
    }
    return 0;
}

static int compare_sizes(const void *a, const void *b)
{
    int order = compare_u64(((const struct report_row *)b)->totals.instructions,
                            ((const struct report_row *)a)->totals.instructions);
    return order ? order : compare_keys(a, b);
}

static void merge_rows(struct report *report)
{
    VEC_SORT(&report->rows, compare_keys);
    size_t kept = 0;
    VEC_FOR (row, &report->rows) {
        if (kept && compare_keys(&report->rows.items[kept - 1], row) == 0)
            totals_add(&report->rows.items[kept - 1].totals, &row->totals);
        else
            report->rows.items[kept++] = *row;
    }
    report->rows.count = kept;
    VEC_SORT(&report->rows, compare_sizes);
    // Rows with nothing but gaps would read as code that ran.
    kept = 0;
    VEC_FOR (row, &report->rows) {
        if (row->totals.instructions || row->totals.cycles)
            report->rows.items[kept++] = *row;
    }
    report->rows.count = kept;
}

struct error *report_build(struct report *report, const struct counts *counts,
                           const struct sort_order *order, const struct filter *filter)
{
    report->order = *order;
    struct report_builder builder = {.report = report, .counts = counts, .filter = filter};
    struct error *error = add_counts(&builder);
    table_free(&builder.row_indexes);
    if (!error)
        merge_rows(report);
    return error;
}

void report_limit(struct report *report, double percent)
{
    while (report->rows.count && percent_of(VEC_LAST(&report->rows)->totals.instructions,
                                            report->totals.instructions) < percent)
        report->rows.count--;
}

void report_free(struct report *report)
{
    VEC_FREE(&report->rows);
}
