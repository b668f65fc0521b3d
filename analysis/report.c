#include "analysis/report.h"

#include "analysis/debug_advice.h"
#include "base/choice.h"
#include "base/text.h"
#include "machine/source_lines.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

const struct sort_key_spec sort_key_specs[SORT_KEY_COUNT] = {
    [KEY_COMM] = {"comm", NULL, "Command", false},
    [KEY_PID] = {"pid", "tgid", "PID", true},
    [KEY_TID] = {"tid", NULL, "TID", true},
    [KEY_CPU] = {"cpu", NULL, "CPU", true},
    [KEY_DSO] = {"dso", NULL, "Object", false},
    [KEY_SYM] = {"sym", "symbol", "Symbol", false},
    [KEY_SRCLINE] = {"srcline", NULL, "Source line", false},
    [KEY_CGROUP] = {"cgroup", NULL, "Cgroup", false},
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
    const char *names[SORT_KEY_COUNT + 1] = {NULL};
    for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
        const struct sort_key_spec *spec = &sort_key_specs[key];
        names[key] = spec->name;
        if (spec->alias && strcmp(name, spec->alias) == 0)
            name = spec->name;
    }
    unsigned key = 0;
    TRY(option_choose("--sort", name, names, &key));
    if (!sort_order_has(order, key))
        order->keys[order->count++] = key;
    return NULL;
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
        .by_run = sort_order_has(order, KEY_SYM) || sort_order_has(order, KEY_SRCLINE) ||
                  filter->symbols.count > 0,
    };
}

struct report_builder {
    struct report *report;
    const struct counts *counts;
    const struct filter *filter;
    struct source_lines lines;
    struct table label_numbers; // from 1
    struct table row_indexes;   // by site and label number, + 1
    struct table advised;       // images
};

/** What some code is called. */
struct label {
    const char *function;
    const struct source_place *place; // NULL if not known, or not wanted
    uint64_t offset;
};

static struct error *name_place(struct report *report, const struct source_place *place,
                                struct cell *cell)
{
    *cell = (struct cell){.name = UNKNOWN_NAME};
    if (!place)
        return NULL;
    char name[PATH_MAX];
    snprintf(name, sizeof(name), "%s:%" PRIu32, path_base_name(place->file), place->line);
    *cell = (struct cell){place->line, names_intern(&report->names, name),
                          names_intern(&report->names, place->file)};
    TRY_ALLOC(cell->name && cell->path);
    return NULL;
}

static struct error *add_totals(struct report_builder *builder, size_t site_index,
                                struct label label, const struct totals *totals)
{
    struct report *report = builder->report;
    uintptr_t key[] = {(uintptr_t)label.function, (uintptr_t)label.place};
    size_t label_number = table_get_number(&builder->label_numbers, key[0], key[1]);
    if (!label_number) {
        label_number = builder->label_numbers.count + 1;
        TRY_ALLOC(table_put_number(&builder->label_numbers, key[0], key[1], label_number));
    }
    size_t number = table_get_number(&builder->row_indexes, site_index, label_number);
    const struct site *site = &builder->counts->sites.items[site_index];
    if (!number) {
        struct cell cells[SORT_KEY_COUNT] = {
            [KEY_COMM].name = site->task.comm ? site->task.comm : UNKNOWN_NAME,
            [KEY_CGROUP].name = site->task.cgroup ? site->task.cgroup : UNKNOWN_NAME,
            [KEY_PID].number = site->task.pid,
            [KEY_TID].number = site->task.tid,
            [KEY_CPU].number = site->cpu,
            [KEY_DSO].name = site->image ? site->image->identity.name : UNKNOWN_NAME,
            [KEY_SYM].name = label.function,
        };
        TRY(name_place(report, label.place, &cells[KEY_SRCLINE]));
        struct report_row row = {.image = site->image, .offset = label.offset};
        for (size_t i = 0; i < report->order.count; i++)
            row.cells[report->order.keys[i]] = cells[report->order.keys[i]];
        number = report->rows.count + 1;
        TRY_ALLOC(VEC_PUSH(&report->rows, row) &&
                  table_put_number(&builder->row_indexes, site_index, label_number, number));
    }
    struct totals part = *totals;
    if (site->image && !image_is_in_kernel(site->image))
        part.user_instructions = part.instructions;
    totals_add(&report->rows.items[number - 1].totals, &part);
    totals_add(&report->totals, &part);
    return NULL;
}

static uint64_t instruction_end(struct image *image, const struct run_count *run, uint64_t offset)
{
    if (run->isa != ISA_T32)
        return offset + 4;
    const struct segment *segment = image_segment_at(image, offset);
    // A counts file may count code that is not at hand.
    if (!segment || segment->size - (offset - segment->offset) < 2)
        return offset + 2;
    return offset + instruction_size(ISA_T32, segment->bytes + (offset - segment->offset));
}

/** How many instructions of @run begin before the offset @end. */
static uint64_t instructions_before(struct image *image, const struct run_count *run, uint64_t end)
{
    if (end >= run->start + run->size)
        return run->instructions;
    if (run->isa != ISA_T32)
        return (end - run->start + 3) / 4;
    uint64_t count = 0;
    for (uint64_t at = run->start; at < end; count++)
        at = instruction_end(image, run, at);
    return count;
}

static struct error *advise_once(struct report_builder *builder, struct image *image)
{
    struct report *report = builder->report;
    if (table_get(&builder->advised, (uintptr_t)image, 0))
        return NULL;
    TRY_ALLOC(table_put(&builder->advised, (uintptr_t)image, 0, image));
    if (sort_order_has(&report->order, KEY_SYM) && image_is_stripped(image))
        advise_on_symbols(image, &report->notes);
    else if (sort_order_has(&report->order, KEY_SRCLINE))
        advise_on_lines(image, &report->notes);
    return NULL;
}

/** The label of the code at @offset, in a stretch that has @symbol and begins at @start. */
static struct error *find_label(struct report_builder *builder, struct image *image,
                                const struct symbol *symbol, uint64_t start, uint64_t offset,
                                struct label *label)
{
    struct report *report = builder->report;
    bool wants_line = sort_order_has(&report->order, KEY_SRCLINE);
    *label = (struct label){.function = symbol ? symbol->name : UNKNOWN_NAME, .offset = start};
    if (!image || !image_segment_at(image, offset))
        return NULL;
    if (wants_line)
        TRY(source_lines_find(&builder->lines, image, offset, &label->place));
    if (!symbol && sort_order_has(&report->order, KEY_SYM)) {
        char name[sizeof("0xffffffffffffffff")];
        snprintf(name, sizeof(name), "0x%" PRIx64, image_link_address(image, start));
        TRY_ALLOC(label->function = names_intern(&report->names, name));
    }
    return !symbol || (wants_line && !label->place) ? advise_once(builder, image) : NULL;
}

/** A run can go on from one function, or line, into the next. */
static struct error *add_run(struct report_builder *builder, const struct run_count *run)
{
    struct image *image = builder->counts->sites.items[run->site].image;
    bool is_by_line = sort_order_has(&builder->report->order, KEY_SRCLINE);
    uint64_t offset = run->start;
    uint64_t start = offset; // of the part of the run that lies in one symbol, or in none
    uint64_t counted = 0;
    do {
        uint64_t until = UINT64_MAX;
        const struct symbol *symbol =
            image ? symbol_table_find(image_symbols(image), offset, &until) : NULL;
        uint64_t end = is_by_line ? instruction_end(image, run, offset) : until;
        uint64_t through = is_by_line ? min_u64(counted + 1, run->instructions)
                                      : instructions_before(image, run, end);
        struct totals totals = {.instructions = (through - counted) * run->executions};
        if (symbol && symbol->start == offset)
            totals.entries = run->executions;
        if (through == run->instructions) {
            totals.branches = run->taken;
            totals.cycles = run->cycles;
        }
        if (filter_passes_symbol(builder->filter, symbol)) {
            struct label label;
            TRY(find_label(builder, image, symbol, start, offset, &label));
            TRY(add_totals(builder, run->site, label, &totals));
        }
        offset = end;
        start = end >= until ? end : start;
        counted = through;
    } while (counted < run->instructions);
    return NULL;
}

static struct error *add_function(struct report_builder *builder,
                                  const struct function_count *function)
{
    if (!filter_passes_symbol(builder->filter, function->symbol))
        return NULL;
    struct label label = {.function = function->symbol ? function->symbol->name : UNKNOWN_NAME};
    return add_totals(builder, function->site, label, &function->totals);
}

static struct error *add_counts(struct report_builder *builder)
{
    const struct counts *counts = builder->counts;
    if (report_needs(&builder->report->order, builder->filter).by_run) {
        VEC_FOR (run, &counts->runs)
            TRY(add_run(builder, run));
        VEC_FOR (function, &counts->functions)
            TRY(add_function(builder, function));
        return NULL;
    }
    for (size_t i = 0; i < counts->sites.count; i++)
        TRY(add_totals(builder, i, (struct label){.function = UNKNOWN_NAME},
                       &counts->sites.items[i].totals));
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
        if (!order && first[key].path && second[key].path)
            order = strcmp(first[key].path, second[key].path);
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
    source_lines_free(&builder.lines);
    table_free(&builder.label_numbers);
    table_free(&builder.row_indexes);
    table_free(&builder.advised);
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
    names_free(&report->names);
    notes_free(&report->notes);
}
