#include "analysis/report.h"

#include "analysis/labels.h"
#include "base/text.h"

struct counts_options report_needs(const struct sort_order *order, const struct filter *filter)
{
    bool by_line = sort_order_has(order, KEY_SRCLINE);
    bool by_symbol = sort_order_has(order, KEY_SYM) || filter->symbols.count > 0;
    return (struct counts_options){
        .filter = filter,
        .by_cpu = sort_order_has(order, KEY_CPU),
        .by_run = by_symbol || by_line,
        .by_function = by_symbol && !by_line,
    };
}

/** A site, with those cells of its rows that do not depend on the code. */
struct keyed_site {
    struct cell cells[SORT_KEY_COUNT];
    const struct site *site;
    size_t last_run; // 1 + its index, or 0
};

/** Sites with equal cells are a group. Only one group's labels are held at a time. */
struct report_builder {
    struct report *report;
    const struct counts *counts;
    size_t most_rows; // for each group; 0: all
    bool by_run;
    struct labels labels;
    VEC(struct keyed_site) sites;
    size_t *earlier_runs; // by run: the one before it in its site, like `last_run`
    uint64_t *largest;    // room for `most_rows` counts
};

static int compare_cells(const struct cell *first, const struct cell *second)
{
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

static int compare_sites(const void *a, const void *b)
{
    return compare_cells(((const struct keyed_site *)a)->cells,
                         ((const struct keyed_site *)b)->cells);
}

static int compare_rows(const void *a, const void *b)
{
    const struct report_row *first = a;
    const struct report_row *second = b;
    int order = compare_u64(second->totals.instructions, first->totals.instructions);
    return order ? order : compare_cells(first->cells, second->cells);
}

static struct error *group_sites(struct report_builder *builder)
{
    const struct counts *counts = builder->counts;
    const struct sort_order *order = &builder->report->order;
    VEC_FOR (site, &counts->sites) {
        const struct cell cells[SORT_KEY_COUNT] = {
            [KEY_COMM].name = site->task.comm ? site->task.comm : UNKNOWN_NAME,
            [KEY_CGROUP].name = site->task.cgroup ? site->task.cgroup : UNKNOWN_NAME,
            [KEY_PID].number = site->task.pid,
            [KEY_TID].number = site->task.tid,
            [KEY_CPU].number = site->cpu,
            [KEY_DSO].name = site->image ? site->image->identity.name : UNKNOWN_NAME,
        };
        struct keyed_site keyed = {.site = site};
        for (size_t i = 0; i < order->count; i++)
            keyed.cells[order->keys[i]] = cells[order->keys[i]];
        TRY_ALLOC(VEC_PUSH(&builder->sites, keyed));
    }
    TRY_ALLOC(builder->earlier_runs = calloc(counts->runs.count + 1, sizeof(size_t)));
    for (size_t i = 0; i < counts->runs.count && builder->sites.count; i++) {
        struct keyed_site *keyed = &builder->sites.items[counts->runs.items[i].site];
        builder->earlier_runs[i] = keyed->last_run;
        keyed->last_run = i + 1;
    }
    VEC_SORT(&builder->sites, compare_sites);
    return NULL;
}

static struct error *add_site(struct report_builder *builder, const struct keyed_site *keyed)
{
    const struct site *site = keyed->site;
    if (!builder->by_run)
        return labels_add_site(&builder->labels, site);
    for (size_t number = keyed->last_run; number; number = builder->earlier_runs[number - 1])
        TRY(labels_add_run(&builder->labels, site, &builder->counts->runs.items[number - 1]));
    VEC_FOR (count, &site->functions)
        TRY(labels_add_function(&builder->labels, site, count));
    return NULL;
}

/** The instructions that a label of the current group needs to get a row. Ties all get one. */
static uint64_t least_to_keep(const struct report_builder *builder)
{
    size_t most = builder->most_rows;
    uint64_t *largest = builder->largest;
    if (most == 0)
        return 0;
    memset(largest, 0, most * sizeof(*largest));
    VEC_FOR (label, &builder->labels.used) {
        uint64_t instructions = (*label)->totals.instructions;
        if (instructions <= largest[most - 1])
            continue;
        size_t at = most - 1;
        for (; at > 0 && largest[at - 1] < instructions; at--)
            largest[at] = largest[at - 1];
        largest[at] = instructions;
    }
    return largest[most - 1];
}

static struct error *add_rows(struct report_builder *builder, const struct keyed_site *group)
{
    struct report *report = builder->report;
    uint64_t least = least_to_keep(builder);
    size_t left_out = 0;
    VEC_FOR (used, &builder->labels.used) {
        const struct label *label = *used;
        totals_add(&report->totals, &label->totals);
        // Rows with nothing but gaps would read as code that ran.
        if (!label->totals.instructions && !label->totals.cycles)
            continue;
        if (label->totals.instructions < least) {
            left_out++;
            continue;
        }
        struct report_row row = {
            .totals = label->totals, .image = label->image, .offset = label->offset};
        memcpy(row.cells, group->cells, sizeof(row.cells));
        row.cells[KEY_SYM] = label->function;
        row.cells[KEY_SRCLINE] = label->place;
        TRY_ALLOC(VEC_PUSH(&report->rows, row));
    }
    if (left_out)
        VEC_LAST(&report->rows)->left_out = left_out;
    labels_clear(&builder->labels);
    return NULL;
}

static struct error *add_groups(struct report_builder *builder)
{
    TRY_ALLOC(builder->largest = calloc(builder->most_rows + 1, sizeof(*builder->largest)));
    TRY(group_sites(builder));
    VEC_FOR (site, &builder->sites) {
        TRY(add_site(builder, site));
        if (site == VEC_LAST(&builder->sites) || compare_sites(site, site + 1) != 0)
            TRY(add_rows(builder, site));
    }
    VEC_SORT(&builder->report->rows, compare_rows);
    return NULL;
}

struct error *report_build_top(struct report *report, const struct counts *counts,
                               const struct sort_order *order, const struct filter *filter,
                               size_t most)
{
    report->order = *order;
    struct report_builder builder = {
        .report = report,
        .counts = counts,
        .most_rows = most,
        .by_run = report_needs(order, filter).by_run,
        .labels = {.report = report, .filter = filter},
    };
    struct error *error = add_groups(&builder);
    labels_free(&builder.labels);
    VEC_FREE(&builder.sites);
    free(builder.earlier_runs);
    free(builder.largest);
    return error;
}

struct error *report_build(struct report *report, const struct counts *counts,
                           const struct sort_order *order, const struct filter *filter)
{
    return report_build_top(report, counts, order, filter, 0);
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
