// Which binary a profile is of, and which files appear.
#include "base/shell_word.h"
#include "export/file_names.h"
#include "tests/profiles/shell.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <unistd.h>

#define OLD_PROFILE "F 1000 1004 2\nB 1004 1000 1 0\n"
#define NEW_PROFILE "F 2000 2000 1\n"

static const char two_apps[] = "code old/app at 0x1000   one: nop; cbz one\n"
                               "code new/app at 0x2000   two: cbz two\n"
                               "thread tid=7 maps=old/app\n"
                               "thread tid=8 maps=new/app\n"
                               "piece start(one, tid=7) atom(EN) resume(two, tid=8) atom(N)\n";

struct fixture {
    char *folder;
    struct trace_case *built;
    char *output; // a path at which there is nothing yet
};

#define EXPORT(fixture, ...)                                                                       \
    RUN_ETMSCOPE("export", "--format", "bolt", "-i", (fixture)->built->capture_path, "--symfs",    \
                 (fixture)->built->symfs_path, __VA_ARGS__)

static void assert_output(struct program_result result, int status, const char *output)
{
    assert_int_equal(result.status, status);
    assert_string_equal(result.output, output);
    program_result_free(&result);
}

/** Frees @text. */
static void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void an_ambiguous_name_lists_the_candidates(void **state)
{
    struct fixture *fixture = *state;
    struct program_result result = EXPORT(fixture, "--binary", "app", "-o", fixture->output);
    assert_contains(result.errors, "/old/app (build-id ");
    assert_contains(result.errors, "/new/app (build-id ");
    assert_refused(result, "'app' is ambiguous");
    assert_int_not_equal(access(fixture->output, F_OK), 0);
}

static void a_path_build_id_or_file_settles_it(void **state)
{
    struct fixture *fixture = *state;
    assert_output(EXPORT(fixture, "--binary", "/old/app", "-o", "-"), 0, OLD_PROFILE);

    char id[BUILD_ID_TEXT_SIZE];
    build_id_format(&fixture->built->code.binaries.items[1].build_id, id);
    assert_output(EXPORT(fixture, "--binary", id, "-o", "-"), 0, NEW_PROFILE);
    id[8] = '\0';
    assert_output(EXPORT(fixture, "--binary", id, "-o", "-"), 0, NEW_PROFILE);

    free(shell_output("cp '%s/new/app' '%s'", fixture->built->symfs_path, fixture->output));
    assert_output(EXPORT(fixture, "--binary", fixture->output, "-o", "-"), 0, NEW_PROFILE);
}

static void a_file_of_another_build_is_refused(void **state)
{
    struct fixture *fixture = *state;
    char *other = source_path("test-data/demo/symfs/opt/demo/bin/textstat");
    assert_refused(EXPORT(fixture, "--binary", other, "-o", "-"), "which was not traced");
    free(other);
}

static void a_folder_gets_a_file_for_each_binary(void **state)
{
    struct fixture *fixture = *state;
    char *new_folder = format_text("%s/", fixture->output);
    assert_output(EXPORT(fixture, "-o", new_folder), 0, "");
    assert_text(
        shell_output("cd '%s' && cat app.bolt app-2.bolt && rm app.bolt app-2.bolt && ls -A",
                     new_folder),
        OLD_PROFILE NEW_PROFILE);
    free(new_folder);

    assert_output(EXPORT(fixture, "--binary", "/new/app", "-o", fixture->output), 0, "");
    assert_text(shell_output("cd '%s' && ls -A && cat ./*", fixture->output),
                "app.bolt\n" NEW_PROFILE);
}

static void no_instruction_makes_no_file_or_folder(void **state)
{
    struct fixture *fixture = *state;
    char *new_folder = format_text("%s/", fixture->output);
    assert_output(EXPORT(fixture, "--tid", "9", "-o", fixture->output), 1, "");
    assert_output(EXPORT(fixture, "--tid", "9", "-o", new_folder), 1, "");
    assert_output(EXPORT(fixture, "--tid", "7", "--binary", "/new/app", "-o", new_folder), 1, "");
    assert_int_not_equal(access(fixture->output, F_OK), 0);
    free(new_folder);
}

static void the_binary_is_not_replaced(void **state)
{
    struct fixture *fixture = *state;
    char *binary = format_text("%s/new/app", fixture->built->symfs_path);
    assert_refused(EXPORT(fixture, "--binary", binary, "-o", binary), "would replace the binary");
    free(binary);
}

static void file_names_are_safe_and_distinct(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"libstdc++.so.6", "out/libstdc++.so.6.x"},
        {"[kernel.kallsyms]", "out/kernel.kallsyms.x"},
        {"../../a/b", "out/a_b.x"},
        {"-a\nb", "out/a_b-2.x"},
        {"A_B", "out/A_B-3.x"},
        {"a_b-2", "out/a_b-2-2.x"},
        {"..", "out/unnamed.x"},
    };
    struct file_names names = {0};
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        assert_text(file_names_make(&names, "out", pairs[i][0], "x"), pairs[i][1]);

    char *long_name = format_text("%01000d", 0);
    char *expected = format_text("out/%0100d.x", 0);
    assert_text(file_names_make(&names, "out/", long_name, "x"), expected);
    free(expected);
    free(long_name);
    file_names_free(&names);
}

static void paths_are_one_shell_word(void **state)
{
    (void)state;
    assert_text(shell_word_for_path("lib/libz.so.1"), "lib/libz.so.1");
    assert_text(shell_word_for_path("-o"), "./-o");
    assert_text(shell_word_for_path("$HOME's"), "'$HOME'\\''s'");
    assert_text(shell_word_for_path("a\nb"), "'a'$'\\x0a''b'");
}

static int build_two_apps(void **state)
{
    struct fixture *fixture = calloc(1, sizeof(*fixture));
    if (!fixture)
        return -1;
    *state = fixture;
    fixture->folder = scratch_new();
    free(shell_output("cd '%s' && mkdir -p symfs/old symfs/new", fixture->folder));
    fixture->built = story_build_other(fixture->folder, two_apps, 0);
    fixture->output = format_text("%s/output", fixture->folder);
    return 0;
}

static int free_fixture(void **state)
{
    struct fixture *fixture = *state;
    free(fixture->output);
    trace_case_free(fixture->built);
    scratch_remove(fixture->folder);
    free(fixture);
    return 0;
}

#define TWO_APPS_TEST(test) cmocka_unit_test_setup_teardown(test, build_two_apps, free_fixture)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TWO_APPS_TEST(an_ambiguous_name_lists_the_candidates),
        TWO_APPS_TEST(a_path_build_id_or_file_settles_it),
        TWO_APPS_TEST(a_file_of_another_build_is_refused),
        TWO_APPS_TEST(a_folder_gets_a_file_for_each_binary),
        TWO_APPS_TEST(no_instruction_makes_no_file_or_folder),
        TWO_APPS_TEST(the_binary_is_not_replaced),
        cmocka_unit_test(file_names_are_safe_and_distinct),
        cmocka_unit_test(paths_are_one_shell_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
