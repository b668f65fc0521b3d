#include "analysis/code/code_counts.h"

/** @indexes gives an instruction's index + 1 by its offset. NULL if there is no memory. */
static struct instruction_count *count_at(struct code_counts *code, struct table *indexes,
                                          uint64_t offset)
{
    size_t number = table_get_number(indexes, offset, 0);
    if (number)
        return &code->instructions.items[number - 1];
    if (!VEC_PUSH(&code->instructions, (struct instruction_count){.offset = offset}) ||
        !table_put_number(indexes, offset, 0, code->instructions.count))
        return NULL;
    return VEC_LAST(&code->instructions);
}

static struct error *add_run(struct code_counts *code, struct table *indexes,
                             const struct run_count *run)
{
    struct image_instruction place = {.image = code->image, .offset = run->start, .isa = run->isa};
    struct instruction_count *count = NULL;
    for (uint32_t i = 0; i < run->instructions && image_instruction_read(&place); i++) {
        TRY_ALLOC(count = count_at(code, indexes, place.offset));
        count->executions += run->executions;
        count->isa = place.isa;
        place.offset += place.size;
    }
    if (!count)
        TRY_ALLOC(count = count_at(code, indexes, run->start));
    count->taken += run->taken;
    count->cycles += run->cycles;
    return NULL;
}

static int compare_offsets(const void *a, const void *b)
{
    return compare_u64(((const struct instruction_count *)a)->offset,
                       ((const struct instruction_count *)b)->offset);
}

static struct error *add_runs(struct code_counts *code, const struct counts *counts,
                              const struct binary *binary)
{
    struct table indexes = {0};
    struct error *error = NULL;
    VEC_FOR (run, &counts->runs) {
        if (!error && binary_has_image(binary, counts->sites.items[run->site].image))
            error = add_run(code, &indexes, run);
    }
    table_free(&indexes);
    VEC_SORT(&code->instructions, compare_offsets);
    return error;
}

static int compare_target_places(const void *a, const void *b)
{
    const struct target_count *first = a;
    const struct target_count *second = b;
    int order = compare_u64(first->from, second->from);
    if (!order)
        order = compare_u64(first->offset, second->offset);
    if (!order && first->image && second->image)
        order = strcmp(first->image->identity.name, second->image->identity.name);
    return order ? order : compare_u64((uintptr_t)first->image, (uintptr_t)second->image);
}

static int compare_target_counts(const void *a, const void *b)
{
    const struct target_count *first = a;
    const struct target_count *second = b;
    int order = first->from == second->from ? compare_u64(second->count, first->count) : 0;
    return order ? order : compare_target_places(a, b);
}

static struct error *add_targets(struct code_counts *code, const struct counts *counts,
                                 const struct binary *binary)
{
    VEC_FOR (edge, &counts->edges) {
        const struct run_count *run = &counts->runs.items[edge->run];
        struct target_count target = {run_last_offset(run), edge->target_image, edge->target,
                                      edge->count};
        if (binary_has_image(binary, counts->sites.items[run->site].image) &&
            exit_is_indirect(run->exit))
            TRY_ALLOC(VEC_PUSH(&code->targets, target));
    }
    VEC_SORT(&code->targets, compare_target_places);
    size_t kept = 0;
    VEC_FOR (target, &code->targets) {
        if (kept && compare_target_places(&code->targets.items[kept - 1], target) == 0)
            code->targets.items[kept - 1].count += target->count;
        else
            code->targets.items[kept++] = *target;
    }
    code->targets.count = kept;
    VEC_SORT(&code->targets, compare_target_counts);
    return NULL;
}

struct error *code_counts_build_binary(struct code_counts *code, const struct counts *counts,
                                       const struct binary *binary)
{
    code->image = binary->image;
    TRY(add_runs(code, counts, binary));
    TRY(add_targets(code, counts, binary));
    return code_marks_read(&code->marks, code->image);
}

struct error *code_counts_build(struct code_counts *code, const struct counts *counts,
                                struct image *image)
{
    struct binary alone = {.image = image, .images = {&image, 1, 1}};
    return code_counts_build_binary(code, counts, &alone);
}

size_t code_counts_before(const struct code_counts *code, uint64_t offset)
{
    return offset ? VEC_COUNT_UP_TO(&code->instructions, offset, offset - 1) : 0;
}

void code_counts_free(struct code_counts *code)
{
    VEC_FREE(&code->instructions);
    VEC_FREE(&code->targets);
    VEC_FREE(&code->marks);
}

/** The first instruction that ran at or after the walk's place, or NULL. */
static const struct instruction_count *next_that_ran(const struct code_walk *walk)
{
    for (size_t i = walk->next_count; i < walk->code->instructions.count; i++) {
        if (walk->code->instructions.items[i].executions)
            return &walk->code->instructions.items[i];
    }
    return NULL;
}

struct code_walk code_walk_over(const struct code_counts *code, uint64_t start, uint64_t end)
{
    struct code_walk walk = {code, start, end, code_counts_before(code, start), ISA_A64, 0};
    const struct instruction_count *nearest = next_that_ran(&walk);
    if (nearest)
        walk.isa = nearest->isa;
    return walk;
}

/** The trace is believed before the marks. */
static bool read_step(struct code_walk *walk, struct code_step *step)
{
    static const enum isa isas[] = {
        [CODE_A64] = ISA_A64, [CODE_A32] = ISA_A32, [CODE_T32] = ISA_T32};
    struct image *image = walk->code->image;
    const struct instruction_count *ran = next_that_ran(walk);
    enum code_kind kind = code_marks_find(&walk->code->marks, walk->offset);
    *step = (struct code_step){0};
    if (ran && ran->offset == walk->offset)
        walk->isa = ran->isa;
    else if (kind == CODE_DATA)
        step->is_data = true;
    else if (kind != CODE_UNKNOWN)
        walk->isa = isas[kind];

    step->place = (struct image_instruction){.image = image,
                                             .offset = walk->offset,
                                             .address = image_link_address(image, walk->offset),
                                             .isa = step->is_data ? ISA_A32 : walk->isa};
    if (!image_instruction_read(&step->place))
        return false;
    // T32 data may end after a halfword, and unmarked data can look like half of an instruction.
    if (ran && ran->offset == walk->offset + 2 && step->place.size == 4) {
        step->is_data = true;
        step->place.size = 2;
    } else if (step->is_data && code_marks_find(&walk->code->marks, walk->offset + 2) != kind) {
        step->place.size = 2;
    }
    return true;
}

/** Moves on to the next instruction, or sooner to one that ran from the middle of this one. */
static void take_counts(struct code_walk *walk, struct code_step *step)
{
    walk->offset += step->place.size;
    for (; walk->next_count < walk->code->instructions.count; walk->next_count++) {
        const struct instruction_count *count = &walk->code->instructions.items[walk->next_count];
        if (count->offset > step->place.offset && count->executions)
            walk->offset = min_u64(walk->offset, count->offset);
        if (count->offset >= walk->offset)
            return;
        step->executions += count->executions;
        step->taken += count->taken;
        step->cycles += count->cycles;
    }
}

bool code_walk_next(struct code_walk *walk, struct code_step *step)
{
    if (walk->offset >= walk->end || !read_step(walk, step))
        return false;
    take_counts(walk, step);
    struct instruction flow =
        step->is_data ? (struct instruction){0} : image_instruction_classify(&step->place);
    step->exit = flow.kind;
    if (exit_is_branch(flow.kind) && (flow.is_conditional || walk->left_in_it)) {
        step->is_conditional = true;
        step->not_taken = step->executions - step->taken;
    }
    walk->left_in_it = walk->left_in_it ? walk->left_in_it - 1 : flow.it_length;
    return true;
}
