// test_fuzz_kept_inputs [TARGET INPUT...]
// Replays what the fuzzers have found, or the inputs named, with no libFuzzer. The faults show best
// in a build with sanitizers, and those inside OpenCSD under valgrind.
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static void run_program(const char *const arguments[])
{
    struct program_result result = program_run(arguments, NULL);
    if (result.status > 2 || strstr(result.errors, "Sanitizer") ||
        strstr(result.errors, "runtime error"))
        fail_test("%s ends with status %d:\n%s", arguments[0], result.status, result.errors);
    program_result_free(&result);
}

static void replay(const struct fuzz_target *target, const char *path)
{
    print_message("%s\n", path);
    size_t size;
    char *bytes = read_whole_file(path, &size);
    struct bundle bundle;
    bundle_parse(&bundle, (const uint8_t *)bytes, size);
    assert_true(bundle.count > 0);
    for (size_t index = 0; index < fuzz_target_command_count(target); index++)
        fuzz_target_run(target, index, &bundle, run_program);
    free(bytes);
}

static size_t count_matches(const char *relative, glob_t *found)
{
    char *pattern = source_path(relative);
    size_t count = glob(pattern, 0, NULL, found) == 0 ? found->gl_pathc : 0;
    free(pattern);
    return count;
}

static void kept_inputs_do_no_harm(void **state)
{
    assert_int_equal(chdir(*state), 0);
    size_t replayed = 0;
    for (const struct fuzz_target *target = fuzz_targets; target < fuzz_targets + fuzz_target_count;
         target++) {
        char *pattern = format_text("test-data/fuzz/%s/*", target->name);
        glob_t found = {0};
        for (size_t i = 0, count = count_matches(pattern, &found); i < count; i++, replayed++)
            replay(target, found.gl_pathv[i]);
        globfree(&found);
        free(pattern);
    }
    glob_t all = {0};
    assert_true(replayed > 0);
    assert_int_equal(replayed, count_matches("test-data/fuzz/*/*", &all));
    globfree(&all);
    assert_int_equal(chdir("/"), 0);
}

static char **named; // a target and its inputs, ending in NULL

static void named_inputs_do_no_harm(void **state)
{
    assert_int_equal(chdir(*state), 0);
    const struct fuzz_target *target = fuzz_target_find(named[0]);
    assert_non_null(target);
    for (char **path = named + 1; *path; path++)
        replay(target, *path);
    assert_int_equal(chdir("/"), 0);
}

int main(int argc, char **argv)
{
    named = argv + 1;
    CMUnitTestFunction test = argc > 1 ? named_inputs_do_no_harm : kept_inputs_do_no_harm;
    const struct CMUnitTest tests[] = {
        {"inputs_do_no_harm", test, scratch_setup, scratch_teardown, NULL},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
