#include "analysis/code/annotation.h"

#include <inttypes.h>

enum {
    // Past this many instructions of one symbol, only those that have counts are listed.
    LONGEST_FULL_LISTING = 1 << 20,
    // In bytes, of code without a symbol: how far a listing goes, and what ends it sooner.
    FARTHEST_NEIGHBOUR = 1024,
    LONGEST_IDLE_STRETCH = 64,
};

struct annotator {
    const struct counts *counts;
    VEC(struct code_counts) images;
    struct disassembler *disassembler;
    struct source_lines lines;
    struct source_texts texts;
};

struct error *annotator_new(const struct counts *counts, struct annotator **out)
{
    AUTO(disassembler_free) struct disassembler *disassembler = NULL;
    TRY(disassembler_new(&disassembler));
    TRY_ALLOC(*out = calloc(1, sizeof(**out)));
    (*out)->counts = counts;
    (*out)->disassembler = TAKE(disassembler);
    return NULL;
}

void annotator_free(struct annotator *annotator)
{
    if (!annotator)
        return;
    VEC_FOR (code, &annotator->images)
        code_counts_free(code);
    VEC_FREE(&annotator->images);
    disassembler_free(annotator->disassembler);
    source_lines_free(&annotator->lines);
    source_texts_free(&annotator->texts);
    free(annotator);
}

/** NULL if there is no memory. */
static const struct code_counts *find_code(struct annotator *annotator, struct image *image)
{
    VEC_FOR (code, &annotator->images) {
        if (code->image == image)
            return code;
    }
    annotator->texts.symfs = image->set->finder.paths.symfs;
    struct code_counts code = {0};
    AUTO(error_free) struct error *error = code_counts_build(&code, annotator->counts, image);
    if (!error && VEC_PUSH(&annotator->images, code))
        return VEC_LAST(&annotator->images);
    code_counts_free(&code);
    return NULL;
}

static struct error *name_target(struct annotation *annotation, const struct target_count *count,
                                 struct annotated_target *target)
{
    *target = (struct annotated_target){count->image, NULL, 0, UNKNOWN_NAME, count->count};
    if (!count->image)
        return NULL;
    target->address = image_link_address(count->image, count->offset);
    target->symbol = symbol_table_find(image_symbols(count->image), count->offset, NULL);
    char name[INSTRUCTION_TEXT_SIZE];
    if (!target->symbol)
        snprintf(name, sizeof(name), "0x%" PRIx64, target->address);
    else if (target->symbol->start == count->offset)
        snprintf(name, sizeof(name), "%.400s", target->symbol->name);
    else
        snprintf(name, sizeof(name), "%.400s+0x%" PRIx64, target->symbol->name,
                 count->offset - target->symbol->start);
    TRY_ALLOC(target->name = arena_copy(&annotation->storage, name, strlen(name)));
    return NULL;
}

static struct error *add_targets(struct annotation *annotation, const struct code_counts *code,
                                 struct annotated_instruction *instruction)
{
    uint64_t offset = instruction->step.place.offset;
    size_t first = offset ? VEC_COUNT_UP_TO(&code->targets, from, offset - 1) : 0;
    instruction->target_count = VEC_COUNT_UP_TO(&code->targets, from, offset) - first;
    if (instruction->target_count == 0)
        return NULL;
    struct annotated_target *targets =
        arena_alloc(&annotation->storage, instruction->target_count * sizeof(*targets));
    TRY_ALLOC(instruction->targets = targets);
    for (size_t i = 0; i < instruction->target_count; i++)
        TRY(name_target(annotation, &code->targets.items[first + i], &targets[i]));
    return NULL;
}

static struct error *add_texts(struct annotator *annotator, struct annotation *annotation,
                               struct annotated_instruction *instruction)
{
    const struct image_instruction *place = &instruction->step.place;
    char text[INSTRUCTION_TEXT_SIZE];
    if (instruction->step.is_data)
        snprintf(text, sizeof(text), "%s 0x%0*" PRIx32, place->size == 2 ? ".short" : ".word",
                 2 * place->size, image_instruction_word(place));
    else
        disassembler_text(annotator->disassembler, place, text);
    TRY_ALLOC(instruction->text = arena_copy(&annotation->storage, text, strlen(text)));

    TRY(source_lines_find(&annotator->lines, place->image, place->offset, &instruction->source));
    if (!instruction->source)
        return NULL;
    const struct source_file *file = NULL;
    TRY(source_texts_find(&annotator->texts, instruction->source->file, &file));
    instruction->source_text = source_file_line(file, instruction->source->line);
    annotation->has_source_places = true;
    return NULL;
}

static void add_to_totals(struct annotation *annotation, const struct code_step *step)
{
    annotation->totals.instructions += step->executions;
    annotation->totals.branches += step->taken;
    annotation->totals.cycles += step->cycles;
    if (annotation->symbol && annotation->symbol->start == step->place.offset)
        annotation->totals.entries = step->executions;
    annotation->most_executions = max_u64(annotation->most_executions, step->executions);
}

static struct error *list_code(struct annotator *annotator, struct code_walk walk,
                               struct annotation *annotation)
{
    const symbol_table *symbols = image_symbols(annotation->image);
    for (struct code_step step; code_walk_next(&walk, &step);) {
        bool is_wanted =
            step.executions || step.cycles || annotation->instructions.count < LONGEST_FULL_LISTING;
        // As in a report, a function that lies within another has its instructions to itself.
        if (!is_wanted || symbol_table_find(symbols, step.place.offset, NULL) != annotation->symbol)
            continue;
        struct annotated_instruction instruction = {.step = step};
        TRY(add_texts(annotator, annotation, &instruction));
        TRY(add_targets(annotation, walk.code, &instruction));
        TRY_ALLOC(VEC_PUSH(&annotation->instructions, instruction));
        add_to_totals(annotation, &step);
    }
    return NULL;
}

struct error *annotate_symbol(struct annotator *annotator, struct image *image,
                              const struct symbol *symbol, struct annotation *annotation)
{
    annotation->image = image;
    annotation->symbol = symbol;
    const struct code_counts *code = find_code(annotator, image);
    TRY_ALLOC(code);
    return list_code(annotator, code_walk_over(code, symbol->start, symbol->end), annotation);
}

static bool is_neighbour(uint64_t candidate, uint64_t edge, uint64_t centre)
{
    return max_u64(candidate, edge) - min_u64(candidate, edge) <= LONGEST_IDLE_STRETCH &&
           max_u64(candidate, centre) - min_u64(candidate, centre) <= FARTHEST_NEIGHBOUR;
}

static struct code_walk walk_around(const struct code_counts *code, uint64_t centre)
{
    const struct instruction_count *ran = code->instructions.items;
    size_t first = code_counts_before(code, centre);
    size_t end = first;
    for (uint64_t edge = centre; first > 0 && is_neighbour(ran[first - 1].offset, edge, centre);)
        edge = ran[--first].offset;
    for (uint64_t edge = centre;
         end < code->instructions.count && is_neighbour(ran[end].offset, edge, centre);)
        edge = ran[end++].offset;
    return first < end ? code_walk_over(code, ran[first].offset, ran[end - 1].offset + 1)
                       : code_walk_over(code, centre, centre);
}

struct error *annotate_offset(struct annotator *annotator, struct image *image, uint64_t offset,
                              struct annotation *annotation)
{
    const struct symbol *symbol = symbol_table_find(image_symbols(image), offset, NULL);
    if (symbol)
        return annotate_symbol(annotator, image, symbol, annotation);
    annotation->image = image;
    const struct code_counts *code = find_code(annotator, image);
    TRY_ALLOC(code);
    return list_code(annotator, walk_around(code, offset), annotation);
}

void annotation_free(struct annotation *annotation)
{
    VEC_FREE(&annotation->instructions);
    arena_free(&annotation->storage);
}
