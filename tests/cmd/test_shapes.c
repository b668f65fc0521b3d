// Random programs in each shape of capture give back what ran, and the same bytes however many
// threads decode them, with either engine.
#include "test-data/generator/shapes.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <string.h>

static char *run_on(const char *folder, const char *const arguments[5], const char *jobs,
                    const char *engine)
{
    char *capture = format_text("%s/perf.data", folder);
    char *symfs = format_text("%s/symfs", folder);
    struct program_result result =
        RUN_ETMSCOPE(arguments[0], "-i", capture, "--symfs", symfs, jobs, "--engine", engine,
                     arguments[1], arguments[2], arguments[3], arguments[4]);
    assert_int_equal(result.status, 0);
    assert_string_equal(result.errors, "");
    free(result.errors);
    free(capture);
    free(symfs);
    return result.output;
}

static void assert_true_totals(const char *report, const shape_truth *truth)
{
    size_t rows = 0;
    for (const char *line = strchr(report, '\n') + 1; *line;
         line = strchr(line, '\n') + 1, rows++) {
        char *rest;
        size_t index = strtoul(line, &rest, 10) - SHAPE_FIRST_TID;
        assert_in_range(index, 0, truth->count - 1);
        assert_int_equal(strtoull(rest + 1, &rest, 10), truth->items[index].instructions);
        assert_int_equal(strtoull(rest + 1, &rest, 10), truth->items[index].branches);
    }
    VEC_FOR (thread, truth)
        rows -= thread->instructions > 0;
    assert_int_equal(rows, 0);
}

static void every_shape_gives_back_what_ran(void **state)
{
    static const char *const report[5] = {"report", "--sort", "tid", "--format", "csv"};
    for (size_t i = 0; i < shape_count; i++) {
        shape_truth truth = {0};
        assert_no_error(shape_write(&shapes[i], 200 * KIB, i + 1, *state, &truth));
        char *output = run_on(*state, report, "-j3", "fast");
        assert_true_totals(output, &truth);
        free(output);
        VEC_FREE(&truth);
    }
}

static void output_does_not_depend_on_threads_or_engine(void **state)
{
    static const char *const commands[][5] = {
        {"script", "--ns", "-F", "-dso,-comm,-period,-event,+flags,+addr", "--itrace=i50ib"},
        {"script", "--ns", "-F", "tid,time,ip,brstack", "--itrace=i500il4g3"},
        {"export", "--format", "folded", "-o", "-"},
    };
    static const struct shape shape = {"mixed", "", 4, 2, 16, 4, 50, 48 * KIB, 12 * KIB, 7, false};
    shape_truth truth = {0};
    assert_no_error(shape_write(&shape, 1, 42, *state, &truth));
    VEC_FREE(&truth);
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        char *alone = run_on(*state, commands[i], "-j1", "fast");
        char *together = run_on(*state, commands[i], "-j5", i ? "fast" : "opencsd");
        assert_true(strlen(alone) > 10 * KIB);
        assert_true(strcmp(alone, together) == 0);
        free(alone);
        free(together);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_shape_gives_back_what_ran),
        IN_SCRATCH(output_does_not_depend_on_threads_or_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
