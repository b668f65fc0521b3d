// The part of saved_counts.h that makes counts from the rows of a sum.
#include "analysis/sums/saved_counts.h"

#include <inttypes.h>

enum binary_state {
    BINARY_NOT_SOUGHT,
    BINARY_AT_HAND,
    BINARY_MISSING
};

struct gathering {
    struct saved_counts *saved;
    const struct counts_options *options;
    struct counts *counts;
    struct image_set *images;
    struct table site_numbers;  // by task and image: an index + 1
    struct table binary_states; // by image
};

static struct image *image_of(const struct gathering *gathering, const struct sum_row *row)
{
    return gathering->saved->images[row->key[SITE_IMAGE]];
}

/** Adds @totals to the site of @row, and gives its index. */
static struct error *add_to_site(struct gathering *gathering, const struct sum_row *row,
                                 const struct totals *totals, uint32_t *index)
{
    struct counts *counts = gathering->counts;
    bool keeps_task = !gathering->options->merges_threads;
    uint64_t task_key = keeps_task ? row->key[SITE_COMM] << 32 | row->key[SITE_CGROUP] : 0;
    size_t number = table_get_number(&gathering->site_numbers, task_key, row->key[SITE_IMAGE]);
    if (!number) {
        struct site site = {
            .task = {.pid = -1, .tid = -1}, .cpu = -1, .image = image_of(gathering, row)};
        if (keeps_task)
            site.task = saved_counts_task_of(gathering->saved, row);
        number = counts->sites.count + 1;
        TRY_ALLOC(
            VEC_PUSH(&counts->sites, site) &&
            table_put_number(&gathering->site_numbers, task_key, row->key[SITE_IMAGE], number));
    }
    *index = (uint32_t)(number - 1);
    totals_add(&counts->sites.items[*index].totals, totals);
    return NULL;
}

static void note_missing_binary(struct gathering *gathering, struct image *image)
{
    const char *problem = image_problem(image);
    gathering->saved->capture->summed.missing_binaries++;
    notes_add(&gathering->images->notes, "%s. Until then its counts %s",
              problem ? problem : image->identity.name,
              gathering->options->needs_code ? "are left out" : "have no function names");
}

static struct error *seek_binary(struct gathering *gathering, struct image *image, bool *is_at_hand)
{
    size_t state = table_get_number(&gathering->binary_states, (uintptr_t)image, 0);
    if (state == BINARY_NOT_SOUGHT) {
        state = saved_counts_has_binary(gathering->saved, image) ? BINARY_AT_HAND : BINARY_MISSING;
        TRY_ALLOC(table_put_number(&gathering->binary_states, (uintptr_t)image, 0, state));
        if (state == BINARY_MISSING)
            note_missing_binary(gathering, image);
    }
    *is_at_hand = state == BINARY_AT_HAND;
    return NULL;
}

/** Those who read a run's instructions rely on their being there. */
static struct error *require_bytes(const struct gathering *gathering, struct image *image,
                                   const struct run_count *run)
{
    for (uint64_t at = run->start; at < run->start + run->size;) {
        const struct segment *segment = image_segment_at(image, at);
        uint64_t left = segment ? segment->size - (at - segment->offset) : 0;
        if (left == 0 || (at + left < run->start + run->size && left % 2))
            return error_new(ERROR_FORMAT,
                             "%s counts code at offset %#" PRIx64 " of %s, but %s has none there. "
                             "Give the build that ran",
                             gathering->saved->capture->name, at, image->identity.name,
                             image->code.finding.file->path);
        at = add_saturating(at, left);
    }
    return NULL;
}

static struct error *add_run(struct gathering *gathering, const struct sum_row *row)
{
    const uint64_t *key = row->key;
    struct run_count run = {
        .start = key[PLACE_OFFSET],
        .size = (uint32_t)key[RUN_SIZE],
        .instructions = (uint32_t)key[RUN_INSTRUCTIONS],
        .isa = (uint8_t)key[RUN_ISA],
        .last_size = (uint8_t)key[RUN_LAST_SIZE],
        .exit = (uint8_t)key[RUN_EXIT],
        .executions = row->counts[0],
        .taken = key[RUN_EXIT] == EXIT_PLAIN ? 0 : row->counts[0],
    };
    const struct counts_options *options = gathering->options;
    bool is_at_hand = false;
    if (options->by_run)
        TRY(seek_binary(gathering, image_of(gathering, row), &is_at_hand));
    if (is_at_hand)
        TRY(require_bytes(gathering, image_of(gathering, row), &run));
    else if (options->needs_code)
        return NULL;

    struct totals totals = {.instructions = run.executions * run.instructions,
                            .branches = run.taken};
    TRY(add_to_site(gathering, row, &totals, &run.site));
    struct counts *counts = gathering->counts;
    struct edge_count edge = {counts->runs.count, gathering->saved->images[key[RUN_TARGET_IMAGE]],
                              key[RUN_TARGET_OFFSET], run.taken};
    if (options->by_run)
        TRY_ALLOC(VEC_PUSH(&counts->runs, run));
    if (options->by_edge && run.taken)
        TRY_ALLOC(VEC_PUSH(&counts->edges, edge));
    return NULL;
}

static struct error *add_cycles(struct gathering *gathering, const struct sum_row *row)
{
    struct run_count place = {.start = row->key[PLACE_OFFSET], .cycles = row->counts[0]};
    TRY(add_to_site(gathering, row, &(struct totals){.cycles = place.cycles}, &place.site));
    if (gathering->options->by_run)
        TRY_ALLOC(VEC_PUSH(&gathering->counts->runs, place));
    return NULL;
}

static struct error *add_gaps(struct gathering *gathering, const struct sum_row *row)
{
    uint32_t site = 0;
    return add_to_site(gathering, row, &(struct totals){.gaps = row->counts[0]}, &site);
}

/** It has a name but no place, and lives as long as @image. NULL if there is no memory. */
static const struct symbol *make_symbol(struct image *image, const char *name)
{
    struct symbol *symbol = arena_alloc(&image->storage, sizeof(*symbol));
    if (symbol) {
        symbol->linkage_name = name;
        symbol->name = name;
    }
    return symbol;
}

static struct error *add_function(struct gathering *gathering, const struct sum_row *row)
{
    struct totals totals = {
        .instructions = row->counts[FUNCTION_INSTRUCTIONS],
        .branches = row->counts[FUNCTION_BRANCHES],
        .cycles = row->counts[FUNCTION_CYCLES],
    };
    struct image *image = image_of(gathering, row);
    if (gathering->options->needs_code) {
        if (image && totals.instructions)
            notes_add(&gathering->images->notes,
                      "code in %s is left out: no file holds it as it ran, so a counts file has "
                      "only its totals by function. Use the capture",
                      image->identity.name);
        return NULL;
    }
    uint32_t site = 0;
    TRY(add_to_site(gathering, row, &totals, &site));
    if (!gathering->options->by_run)
        return NULL;
    struct function_count function = {NULL, totals.instructions, totals.branches, totals.cycles,
                                      row->counts[FUNCTION_ENTRIES]};
    const char *name = sum_name(&gathering->saved->sum, row->key[FUNCTION_NAME]);
    if (image && name)
        TRY_ALLOC(function.symbol = make_symbol(image, name));
    TRY_ALLOC(VEC_PUSH(&gathering->counts->sites.items[site].functions, function));
    return NULL;
}

static struct error *add_tables(struct gathering *gathering)
{
    static struct error *(*const adders[SUM_TABLE_COUNT])(struct gathering *,
                                                          const struct sum_row *) = {
        [SUM_SITE_GAPS] = add_gaps,
        [SUM_RUNS] = add_run,
        [SUM_CYCLES] = add_cycles,
        [SUM_FUNCTIONS] = add_function,
    };
    for (enum sum_table table = SUM_SITE_GAPS; table < SUM_TABLE_COUNT; table++) {
        VEC_FOR (row, &gathering->saved->sum.tables[table].rows) {
            if (saved_counts_passes(gathering->saved, row, gathering->options->filter))
                TRY(adders[table](gathering, row));
        }
    }
    return NULL;
}

struct error *saved_counts_gather(struct saved_counts *saved, const struct counts_options *options,
                                  struct counts *counts)
{
    struct gathering gathering = {.saved = saved,
                                  .options = options,
                                  .counts = counts,
                                  .images = &saved->capture->machine->images};
    struct error *error = add_tables(&gathering);
    table_free(&gathering.site_numbers);
    table_free(&gathering.binary_states);
    return error;
}
