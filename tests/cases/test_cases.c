// Runs each variant of each case in test-data/cases with both engines.
// An argument such as 'exec-*/fast' picks tests by name.
#include "tests/cases/checks.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <glob.h>

#define SUFFIX ".trace"

struct case_test {
    char *name;
    const char *path;
    size_t variant;
    enum engine_kind engine;
    char *folder;
};

typedef VEC(struct case_test) case_test_list;

static int make_folder(void **state)
{
    struct case_test *test = *state;
    test->folder = scratch_new();
    return 0;
}

static int remove_folder(void **state)
{
    struct case_test *test = *state;
    scratch_remove(test->folder);
    return 0;
}

static void run_case(void **state)
{
    const struct case_test *test = *state;
    struct trace_case *built = NULL;
    assert_no_error(trace_case_build(test->path, test->variant, test->folder, &built));
    bool checked = check_records(built);
    checked |= check_events(built, test->engine);
    checked |= check_runs(built, test->engine);
    assert_no_error(built->text.error);
    if (!checked)
        fail_test("%s expects nothing", test->path);
    trace_case_free(built);
}

/** A file that cannot be read counts as one variant, whose test then gives the reason. */
static size_t count_variants(const char *path)
{
    struct case_text text = {0};
    case_text_read(&text, path);
    size_t count = 0;
    for (struct statement *capture = NULL; case_next(&text, "capture", &capture);)
        count++;
    case_text_free(&text);
    return count ? count : 1;
}

/** An `engine` statement names the only one that can decode the case. */
static bool suits_engine(const char *path, enum engine_kind engine)
{
    struct case_text text = {0};
    case_text_read(&text, path);
    struct statement *only = NULL;
    bool suits =
        !case_next(&text, "engine", &only) ||
        !words_flag(only->words, engine_name(engine == ENGINE_FAST ? ENGINE_OPENCSD : ENGINE_FAST));
    case_text_free(&text);
    return suits;
}

static void add_tests(case_test_list *tests, const char *path)
{
    static const enum engine_kind engines[] = {ENGINE_FAST, ENGINE_OPENCSD};
    const char *file_name = strrchr(path, '/') + 1;
    int name_length = (int)(strlen(file_name) - strlen(SUFFIX));
    size_t variants = count_variants(path);
    for (size_t variant = 0; variant < variants; variant++) {
        for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
            if (!suits_engine(path, engines[i]))
                continue;
            struct case_test test = {.path = path, .variant = variant, .engine = engines[i]};
            test.name = format_text("%.*s/%zu/%s", name_length, file_name, variant,
                                    engine_name(test.engine));
            if (!VEC_PUSH(tests, test))
                fail_test("out of memory");
        }
    }
}

static int run_tests_in(const case_test_list *tests)
{
    VEC(struct CMUnitTest) units = {0};
    VEC_FOR (test, tests) {
        struct CMUnitTest unit = {test->name, run_case, make_folder, remove_folder, test};
        if (!VEC_PUSH(&units, unit))
            fail_test("out of memory");
    }
    // cmocka's macro takes only an array whose size the compiler knows.
    int failures = _cmocka_run_group_tests("cases", units.items, units.count, NULL, NULL);
    VEC_FREE(&units);
    return failures;
}

int main(int argc, char **argv)
{
    char *pattern = source_path("test-data/cases/*" SUFFIX);
    glob_t files;
    if (glob(pattern, 0, NULL, &files) != 0)
        fail_test("nothing matches %s", pattern);
    case_test_list tests = {0};
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_tests(&tests, files.gl_pathv[i]);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);

    int failures = run_tests_in(&tests);
    VEC_FOR (test, &tests)
        free(test->name);
    VEC_FREE(&tests);
    globfree(&files);
    free(pattern);
    return failures != 0;
}
