// Runs the commands that `export` prints on the demo capture, and reads the counts back. The tools
// exit with 0 whatever they are given.
#include "tests/profiles/shell.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

// A name that a shell would take apart, unless the printed command quotes it.
#define PROFILE "it's a; profile"

static const char *const functions[] = {"crc32", "compare_lines", "hash_word", "merge_sort"};

struct demo {
    char *folder;
    char *capture;
    char *symfs;
    json_object *report;
};

static json_object *row_of(const struct demo *demo, const char *function)
{
    json_object *rows = json_object_object_get(demo->report, "rows");
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        if (strcmp(json_object_get_string(json_object_object_get(row, "sym")), function) == 0)
            return row;
    }
    fail_test("the report has no row for %s", function);
}

static uint64_t reported(const struct demo *demo, const char *function, const char *key)
{
    uint64_t count = json_object_get_uint64(json_object_object_get(row_of(demo, function), key));
    assert_true(count > 0);
    return count;
}

/** Exports the profile, and runs the command that follows @label on standard error. */
static void export_and_run(const struct demo *demo, const char *format, const char *label)
{
    char *path = format_text("%s/" PROFILE, demo->folder);
    struct program_result result = RUN_ETMSCOPE("export", "-i", demo->capture, "--symfs",
                                                demo->symfs, "--format", format, "-o", path);
    assert_int_equal(result.status, 0);
    assert_null(strstr(result.errors, "warning"));
    const char *command = strstr(result.errors, label);
    if (!command)
        fail_test("no \"%s\" in %s", label, result.errors);
    command += strlen(label);
    free(shell_output("%.*s", (int)strcspn(command, "\n"), command));
    program_result_free(&result);
    free(path);
}

/** Reads the tool's output with @reader, and lets a newline precede its first line too. */
static char *read_output(const struct demo *demo, const char *reader, const char *extension)
{
    return shell_output("echo; %s \"%s/" PROFILE ".%s\"", reader, demo->folder, extension);
}

/** Of the line that begins with @function and @separator, which its entry count ends. */
static uint64_t head_count(const char *text, const char *function, char separator)
{
    char *start = format_text("\n%s%c", function, separator);
    const char *line = strstr(text, start);
    free(start);
    const char *colon = line ? memrchr(line, ':', strcspn(line + 1, "\n") + 1) : NULL;
    if (!colon)
        fail_test("the profile has no %s:\n%s", function, text);
    return strtoull(colon + 1, NULL, 10);
}

static void assert_entries_agree(const struct demo *demo, const char *text, char separator)
{
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
        assert_int_equal(head_count(text, functions[i], separator),
                         reported(demo, functions[i], "entries"));
}

/** The second line of count_word() calls find_word(), and the third tests the word's count. */
static void assert_sample_profile_agrees(const struct demo *demo)
{
    char *text = read_output(demo, "cat", "prof");
    assert_entries_agree(demo, text, ':');
    uint64_t calls = reported(demo, "count_word", "entries");
    char *lines = format_text(":%" PRIu64 "\n 1: %" PRIu64 "\n 2: %" PRIu64 " find_word:%" PRIu64
                              "\n 3: %" PRIu64 "\n",
                              calls, calls, calls, calls, calls);
    assert_contains(text, lines);
    free(lines);
    free(text);
}

static void create_llvm_prof_agrees_with_report(void **state)
{
    skip_without("create_llvm_prof", "autofdo");
    char *help = shell_output("create_llvm_prof --help || true");
    bool lacks_llvm = strstr(help, "support was not enabled");
    free(help);
    if (lacks_llvm) {
        print_message("skipped, because create_llvm_prof was built without LLVM\n");
        skip();
    }
    export_and_run(*state, "autofdo", "next, for clang: ");
    assert_sample_profile_agrees(*state);
}

static void create_gcov_agrees_with_report(void **state)
{
    skip_without("create_gcov", "autofdo");
    export_and_run(*state, "autofdo", "next, for gcc: ");
    char *text = read_output(*state, "dump_gcov -gcov_version=1", "gcov");
    assert_entries_agree(*state, text, ' ');
    free(text);
}

static void llvm_profgen_agrees_with_report(void **state)
{
    skip_without("llvm-profgen-19", "llvm-19");
    export_and_run(*state, "llvm", "next: ");
    assert_sample_profile_agrees(*state);
}

/** Sums the edges that lead to the start of @function, which BOLT numbers as a local symbol. */
static uint64_t bolt_entries(const struct demo *demo, const char *function)
{
    char *reader = format_text(
        "awk '$5 == \"%s/1\" && $6 == \"0\" { sum += $8 } END { print sum }'", function);
    char *text = read_output(demo, reader, "fdata");
    uint64_t sum = strtoull(text, NULL, 10);
    free(text);
    free(reader);
    return sum;
}

static void perf2bolt_agrees_with_report(void **state)
{
    skip_without("/usr/lib/llvm-19/bin/perf2bolt", "bolt-19");
    export_and_run(*state, "bolt", "next: ");
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
        assert_int_equal(bolt_entries(*state, functions[i]),
                         reported(*state, functions[i], "entries"));
}

/** Exports with a copy of the demo's binary that objcopy has changed with @options. */
static void assert_warning(const struct demo *demo, const char *options, const char *format,
                           const char *warning)
{
    skip_without("aarch64-linux-gnu-objcopy", "binutils-aarch64-linux-gnu");
    free(shell_output("cd '%s' && mkdir -p opt/demo/bin && aarch64-linux-gnu-objcopy %s "
                      "'%s/opt/demo/bin/textstat' opt/demo/bin/textstat",
                      demo->folder, options, demo->symfs));
    struct program_result result =
        RUN_ETMSCOPE("export", "-i", demo->capture, "--symfs", demo->folder, "--buildid-dir",
                     demo->folder, "--format", format, "-o", "-");
    assert_int_equal(result.status, 0);
    if (warning)
        assert_contains(result.errors, warning);
    else
        assert_null(strstr(result.errors, "warning"));
    program_result_free(&result);
}

static void dwarf_5_is_a_trap_for_autofdo_only(void **state)
{
    const struct demo *demo = *state;
    // Length, version, unit type, address size, offset of the abbreviations, and a null entry.
    static const uint8_t unit[] = {9, 0, 0, 0, 5, 0, 1, 8, 0, 0, 0, 0, 0};
    char *path = format_text("%s/unit", demo->folder);
    write_whole_file(path, unit, sizeof(unit));
    free(path);
    assert_warning(demo, "--update-section .debug_info=unit", "autofdo", "has DWARF 5");
    assert_warning(demo, "--update-section .debug_info=unit", "llvm", NULL);
}

static void stripped_binaries_are_warned_of(void **state)
{
    assert_warning(*state, "--strip-debug", "bolt", NULL);
    assert_warning(*state, "--strip-debug", "llvm", "has no DWARF");
    assert_warning(*state, "--strip-all", "bolt", "is stripped, and BOLT needs");
    assert_warning(*state, "--strip-all", "llvm", "is stripped, and llvm-profgen needs");
}

static int load_demo(void **state)
{
    struct demo *demo = calloc(1, sizeof(*demo));
    if (!demo)
        return -1;
    *state = demo;
    demo->folder = scratch_new();
    demo->capture = source_path("test-data/demo/perf.data");
    demo->symfs = source_path("test-data/demo/symfs");
    struct program_result result = RUN_ETMSCOPE("report", "-i", demo->capture, "--symfs",
                                                demo->symfs, "--sort", "sym", "--format", "json");
    demo->report = json_tokener_parse(result.output);
    program_result_free(&result);
    return demo->report ? 0 : -1;
}

static int free_demo(void **state)
{
    struct demo *demo = *state;
    json_object_put(demo->report);
    free(demo->symfs);
    free(demo->capture);
    scratch_remove(demo->folder);
    free(demo);
    return 0;
}

#define DEMO_TEST(test) cmocka_unit_test_setup_teardown(test, load_demo, free_demo)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEMO_TEST(create_llvm_prof_agrees_with_report), DEMO_TEST(create_gcov_agrees_with_report),
        DEMO_TEST(llvm_profgen_agrees_with_report),     DEMO_TEST(perf2bolt_agrees_with_report),
        DEMO_TEST(dwarf_5_is_a_trap_for_autofdo_only),  DEMO_TEST(stripped_binaries_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
