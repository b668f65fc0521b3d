// Random programs are run by a model that keeps their true stacks, and their trace is encoded. The
// stacks that etmscope rebuilds from it must be the same, instruction for instruction.
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEEDS = 12,
    FUNCTIONS = 10,
    STEPS = 3, // in each function, before it leaves
    MAIN_LOOPS = 12,
    MAX_DEPTH = 24,
    MAX_STACKS = 1 << 16,
    STACK_TEXT_SIZE = 160,
};

/** Each step is a cbz that may skip it, then one instruction. Calls may be recursive. */
enum step_kind {
    STEP_WORK,
    STEP_CALL,
    STEP_INDIRECT_CALL,
    STEP_LONGJMP,
    STEP_KIND_COUNT
};

struct function_model {
    enum step_kind steps[STEPS];
    int callees[STEPS];
    int tail_callee; // -1: it returns
};

struct model {
    uint64_t random;
    struct function_model functions[FUNCTIONS];
    FILE *text;
    int stack[MAX_DEPTH + 1];
    int resume_steps[MAX_DEPTH + 1];
    int depth;
    int cpu;
    unsigned time;
    char (*stacks)[STACK_TEXT_SIZE]; // one for each instruction that ran
    size_t instructions;
};

static int pick(struct model *model, int count)
{
    model->random = model->random * UINT64_C(6364136223846793005) + 1442695040888963407U;
    return (int)((model->random >> 33) % (uint64_t)count);
}

static void write_program(struct model *model)
{
    fputs("capture time=exact\ncapture time=ordered retstack ete raw\n"
          "code app at 0x1000 main: bl setjmp .again: cbz .out; bl f0 .back: b .again .out: svc "
          ".end: nop\n"
          "  setjmp: ret\n",
          model->text);
    for (int f = 0; f < FUNCTIONS; f++) {
        struct function_model *function = &model->functions[f];
        fprintf(model->text, "  f%d:", f);
        for (int step = 0; step < STEPS; step++) {
            static const char *const words[] = {"add", "bl", "blr", "br"};
            function->steps[step] = (enum step_kind)pick(model, STEP_KIND_COUNT);
            function->callees[step] = pick(model, FUNCTIONS);
            fprintf(model->text, " .f%d_%d: cbz .f%d_%d; %s", f, step, f, step + 1,
                    words[function->steps[step]]);
            if (function->steps[step] == STEP_CALL)
                fprintf(model->text, " f%d", function->callees[step]);
        }
        bool has_tail_call = f + 1 < FUNCTIONS && pick(model, 3) == 0;
        function->tail_callee = has_tail_call ? f + 1 + pick(model, FUNCTIONS - f - 1) : -1;
        fprintf(model->text, has_tail_call ? " .f%d_%d: b f%d\n" : " .f%d_%d: ret\n", f, STEPS,
                function->tail_callee);
    }
    fputs("thread tid=7 maps=app\n", model->text);
}

/** One instruction runs, with the stack as it is, and under it @leaf if that is not NULL. */
static void count(struct model *model, const char *leaf)
{
    assert_true(model->instructions < MAX_STACKS);
    char *text = model->stacks[model->instructions++];
    char *end = stpcpy(text, "app-7/7;main");
    for (int i = 1; i <= model->depth; i++)
        end += snprintf(end, (size_t)(text + STACK_TEXT_SIZE - end), ";f%d", model->stack[i]);
    if (leaf)
        stpcpy(end, leaf);
}

static void branch(struct model *model, char atom)
{
    count(model, NULL);
    fprintf(model->text, "  atom(%c)\n", atom);
}

/** An interrupt, after which the thread goes on on the other CPU. */
static void migrate(struct model *model, int f, int step)
{
    model->time += 1000;
    model->cpu = 1 - model->cpu;
    fprintf(model->text,
            "  exception(irq, .f%d_%d) vector ts(%u)\npiece cpu=%d start(.f%d_%d, tid=7) ts(%u)\n",
            f, step, model->time - 500, model->cpu, f, step, model->time);
}

static void enter(struct model *model, int callee)
{
    model->stack[++model->depth] = callee;
    model->resume_steps[model->depth] = 0;
}

static void leave(struct model *model)
{
    int tail_callee = model->functions[model->stack[model->depth]].tail_callee;
    branch(model, 'E');
    model->depth--;
    if (tail_callee >= 0)
        enter(model, tail_callee);
    else if (model->depth)
        fprintf(model->text, "  addr(.f%d_%d)\n", model->stack[model->depth],
                model->resume_steps[model->depth]);
    else
        fputs("  addr(.back)\n", model->text);
}

/** Runs one step of the innermost function. Returns whether it was a longjmp. */
static bool run_step(struct model *model)
{
    int f = model->stack[model->depth];
    int step = model->resume_steps[model->depth]++;
    if (pick(model, 40) == 0)
        migrate(model, f, step);
    if (step == STEPS) {
        leave(model);
        return false;
    }
    enum step_kind kind = model->functions[f].steps[step];
    bool is_skipped = pick(model, kind == STEP_LONGJMP ? 30 : 5) > 2 || model->depth == MAX_DEPTH ||
                      model->instructions > MAX_STACKS / 2;
    branch(model, is_skipped ? 'E' : 'N');
    if (is_skipped)
        return false;
    if (kind == STEP_WORK) {
        count(model, NULL);
        return false;
    }
    branch(model, 'E');
    if (kind == STEP_LONGJMP) {
        model->depth = 0;
        fputs("  addr(.again)\n", model->text);
        return true;
    }
    enter(model, model->functions[f].callees[step]);
    if (kind == STEP_INDIRECT_CALL)
        fprintf(model->text, "  addr(f%d)\n", model->stack[model->depth]);
    return false;
}

static void run_program(struct model *model)
{
    fputs("piece cpu=0 start(main, tid=7) ts(100)\n", model->text);
    branch(model, 'E');
    count(model, ";setjmp");
    fputs("  atom(E) addr(.again)\n", model->text);
    for (int loop = 0; loop < MAIN_LOOPS; loop++) {
        branch(model, 'N');
        branch(model, 'E');
        enter(model, 0);
        bool has_jumped = false;
        while (model->depth)
            has_jumped = run_step(model);
        if (!has_jumped)
            branch(model, 'E');
    }
    branch(model, 'E');
    count(model, NULL);
    fputs("  exception(svc, .end)\n", model->text);
}

static int compare_stacks(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void assert_same_stacks(const struct model *model, const char *folded)
{
    size_t lines = 0;
    char *padded = format_text("\n%s", folded);
    for (size_t first = 0, end = 0; first < model->instructions; first = end, lines++) {
        while (end < model->instructions && strcmp(model->stacks[end], model->stacks[first]) == 0)
            end++;
        char *line = format_text("\n%s %zu\n", model->stacks[first], end - first);
        assert_contains(padded, line);
        free(line);
    }
    for (const char *at = folded; (at = strchr(at, '\n')); at++)
        lines--;
    assert_int_equal(lines, 0);
    free(padded);
}

static void rebuilt_stacks_are_the_true_ones(void **state)
{
    static const char *const engines[] = {"fast", "opencsd"};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        char *text = NULL;
        size_t size = 0;
        struct model model = {.random = seed,
                              .text = open_memstream(&text, &size),
                              .stacks = calloc(MAX_STACKS, STACK_TEXT_SIZE)};
        write_program(&model);
        run_program(&model);
        fclose(model.text);
        qsort(model.stacks, model.instructions, STACK_TEXT_SIZE, compare_stacks);

        struct trace_case *built = story_build_other(*state, text, seed % 2);
        struct program_result result =
            RUN_ETMSCOPE("export", "--format", "folded", "-o", "-", "-i", built->capture_path,
                         "--symfs", built->symfs_path, "--engine", engines[seed / 2 % 2]);
        assert_string_equal(result.errors, "");
        assert_same_stacks(&model, result.output);
        program_result_free(&result);
        trace_case_free(built);
        free(model.stacks);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(rebuilt_stacks_are_the_true_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
