// A full disk is an error for every command that writes, and leaves no half-written file.
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#define DEMO " -i \"$demo/perf.data\" --symfs \"$demo/symfs\""

/** Runs @script in @folder. In it, no file can grow beyond a block, if `etmscope` is `cramped`. */
static struct program_result run(const char *folder, const char *script)
{
    char *demo = source_path("test-data/demo");
    // Standard error is a file here, so it goes by way of a pipe. gcov's files must not be cut.
    char *whole = format_text("cd \"$1\"; program=$2; demo=$3; export TMPDIR=\"$1\"\n"
                              "etmscope() { \"$program\" \"$@\"; }\n"
                              "export GCOV_PREFIX=/dev/null GCOV_ERROR_FILE=/dev/null\n"
                              "cramped() { errors=$(ulimit -f 1; \"$@\" 2>&1); status=$?\n"
                              "  echo \"$errors\" >&2; return $status; }\n%s",
                              script);
    struct program_result result =
        RUN_COMMAND("sh", "-c", whole, "sh", folder, program_path(), demo);
    free(whole);
    free(demo);
    return result;
}

static void assert_fails(const char *folder, const char *script, const char *cause)
{
    struct program_result result = run(folder, script);
    if (program_lacks_library(&result))
        print_message("skipped: %s", result.errors);
    else if (result.status != 2 || !strstr(result.errors, cause))
        fail_test("%s\nends with status %d, and says:\n%s", script, result.status, result.errors);
    program_result_free(&result);
}

static void assert_prints(const char *folder, const char *script, const char *expected)
{
    struct program_result result = run(folder, script);
    assert_string_equal(result.output, expected);
    program_result_free(&result);
}

static void a_file_that_does_not_fit_leaves_the_old_one(void **state)
{
    static const char *const commands[] = {
        "export --format folded" DEMO,
        "export --format autofdo" DEMO,
        "export --format bolt" DEMO,
        "export --format llvm" DEMO,
        "export --format lcov" DEMO,
        "export --format perfetto" DEMO,
        "export --format counts" DEMO,
        "export --format html" DEMO,
        "inject --itrace=i1000il" DEMO,
        "archive" DEMO,
        "trace" DEMO,
        "merge counts counts",
    };
    assert_prints(*state, "echo old >out; etmscope export --format counts -o counts" DEMO "; ls",
                  "counts\nout\n");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        char *to_file = format_text("cramped etmscope %s -o out", commands[i]);
        assert_fails(*state, to_file, "File too large");
        assert_prints(*state, "ls -A; cat out", "counts\nout\nold\n");
        free(to_file);
    }
}

static void an_old_verdict_does_not_stay(void **state)
{
    assert_fails(*state,
                 "echo passed >junit.xml; set -- --executed crc32\n"
                 "cramped etmscope check --junit junit.xml $* $* $* $* $* $* $* $* $* $*" DEMO,
                 "File too large");
    assert_prints(*state, "ls -A", "");
}

static void standard_output_that_does_not_fit_is_an_error(void **state)
{
    static const char *const commands[] = {
        "report",
        "report --children",
        "report --format json",
        "info",
        "script",
        "script --last 5",
        "annotate crc32",
        "check",
        "dump --records",
        "dump --packets",
        "dump --ranges",
        "export --format folded -o -",
        "archive -o -",
        "trace",
        "report --help",
    };
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        char *script = format_text("etmscope %s" DEMO " >/dev/full", commands[i]);
        assert_fails(*state, script, "No space left on device");
        free(script);
    }
}

static void temporary_files_that_do_not_fit_are_an_error(void **state)
{
    assert_fails(*state, "cat \"$demo/perf.data\" | cramped etmscope info -i -", "TMPDIR");
    assert_fails(*state, "tar -C \"$demo\" -cf all.tar perf.data; cramped etmscope info -i all.tar",
                 "TMPDIR");
    assert_prints(*state, "ls -A", "all.tar\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_file_that_does_not_fit_leaves_the_old_one),
        IN_SCRATCH(an_old_verdict_does_not_stay),
        IN_SCRATCH(standard_output_that_does_not_fit_is_an_error),
        IN_SCRATCH(temporary_files_that_do_not_fit_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
