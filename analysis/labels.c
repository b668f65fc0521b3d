#include "analysis/labels.h"

#include "analysis/advice/debug_advice.h"
#include "base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/** What some code is called. Two binaries may give the same text, at different pointers. */
struct naming {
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

COLD static struct error *find_label(struct labels *labels, struct naming naming,
                                     struct label **out)
{
    struct report *report = labels->report;
    struct label wanted = {0};
    if (sort_order_has(&report->order, KEY_SYM))
        TRY_ALLOC(wanted.function.name = names_intern(&report->names, naming.function));
    if (sort_order_has(&report->order, KEY_SRCLINE))
        TRY(name_place(report, naming.place, &wanted.place));

    // The path and the line together are one name, and so one pointer.
    char place[PATH_MAX];
    snprintf(place, sizeof(place), "%" PRId64 ":%s", wanted.place.number,
             wanted.place.path ? wanted.place.path : "");
    uintptr_t key[] = {(uintptr_t)wanted.function.name,
                       (uintptr_t)names_intern(&report->names, place)};
    TRY_ALLOC(key[1]);
    *out = table_get(&labels->by_text, key[0], key[1]);
    if (!*out)
        TRY_ALLOC((*out = arena_copy(&labels->storage, &wanted, sizeof(wanted))) &&
                  table_put(&labels->by_text, key[0], key[1], *out));
    TRY_ALLOC(
        table_put(&labels->by_naming, (uintptr_t)naming.function, (uintptr_t)naming.place, *out));
    return NULL;
}

static struct error *add_totals(struct labels *labels, const struct site *site,
                                struct naming naming, struct totals totals)
{
    struct label *label =
        table_get(&labels->by_naming, (uintptr_t)naming.function, (uintptr_t)naming.place);
    if (unlikely(!label))
        TRY(find_label(labels, naming, &label));
    if (!label->is_used) {
        TRY_ALLOC(VEC_PUSH(&labels->used, label));
        label->is_used = true;
        label->image = site->image;
        label->offset = naming.offset;
    }
    if (site->image && !image_is_in_kernel(site->image))
        totals.user_instructions = totals.instructions;
    totals_add(&label->totals, &totals);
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

static struct error *advise_once(struct labels *labels, struct image *image)
{
    struct report *report = labels->report;
    if (table_get(&labels->advised, (uintptr_t)image, 0))
        return NULL;
    TRY_ALLOC(table_put(&labels->advised, (uintptr_t)image, 0, image));
    if (sort_order_has(&report->order, KEY_SYM) && image_is_stripped(image))
        advise_on_symbols(image, &report->notes);
    else if (sort_order_has(&report->order, KEY_SRCLINE))
        advise_on_lines(image, &report->notes);
    return NULL;
}

/** The naming of the code at @offset, in a stretch that has @symbol and begins at @start. */
static struct error *find_naming(struct labels *labels, struct image *image,
                                 const struct symbol *symbol, uint64_t start, uint64_t offset,
                                 struct naming *naming)
{
    struct report *report = labels->report;
    bool wants_line = sort_order_has(&report->order, KEY_SRCLINE);
    *naming = (struct naming){.function = symbol ? symbol->name : UNKNOWN_NAME, .offset = start};
    if (!image || !image_segment_at(image, offset))
        return NULL;
    if (wants_line)
        TRY(source_lines_find(&labels->lines, image, offset, &naming->place));
    if (!symbol && sort_order_has(&report->order, KEY_SYM)) {
        char name[sizeof("0xffffffffffffffff")];
        snprintf(name, sizeof(name), "0x%" PRIx64, image_link_address(image, start));
        TRY_ALLOC(naming->function = names_intern(&report->names, name));
    }
    return !symbol || (wants_line && !naming->place) ? advise_once(labels, image) : NULL;
}

/** A run can go on from one function, or line, into the next. */
struct error *labels_add_run(struct labels *labels, const struct site *site,
                             const struct run_count *run)
{
    struct image *image = site->image;
    bool is_by_line = sort_order_has(&labels->report->order, KEY_SRCLINE);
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
        if (filter_passes_symbol(labels->filter, symbol)) {
            struct naming naming;
            TRY(find_naming(labels, image, symbol, start, offset, &naming));
            TRY(add_totals(labels, site, naming, totals));
        }
        offset = end;
        start = end >= until ? end : start;
        counted = through;
    } while (counted < run->instructions);
    return NULL;
}

struct error *labels_add_function(struct labels *labels, const struct site *site,
                                  const struct function_count *count)
{
    if (!filter_passes_symbol(labels->filter, count->symbol))
        return NULL;
    struct naming naming = {.function = UNKNOWN_NAME};
    if (count->symbol)
        naming = (struct naming){.function = count->symbol->name, .offset = count->symbol->start};
    return add_totals(labels, site, naming,
                      (struct totals){.instructions = count->instructions,
                                      .branches = count->branches,
                                      .cycles = count->cycles,
                                      .entries = count->entries});
}

struct error *labels_add_site(struct labels *labels, const struct site *site)
{
    return add_totals(labels, site, (struct naming){.function = UNKNOWN_NAME}, site->totals);
}

void labels_clear(struct labels *labels)
{
    VEC_FOR (label, &labels->used) {
        (*label)->totals = (struct totals){0};
        (*label)->is_used = false;
    }
    labels->used.count = 0;
}

void labels_free(struct labels *labels)
{
    VEC_FREE(&labels->used);
    source_lines_free(&labels->lines);
    table_free(&labels->by_naming);
    table_free(&labels->by_text);
    table_free(&labels->advised);
    arena_free(&labels->storage);
}
