// annotate, srcline and stripped code on the demo capture, against qemu's counts and binutils.
#include "tests/annotate/fixture.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

#define PROGRAM "symfs/opt/demo/bin/textstat"

/** A copy of the demo, which a test may change. */
struct demo {
    char *folder;
    char *capture;
    char *symfs;
    json_object *expected;
};

#define RUN_DEMO(demo, ...)                                                                        \
    RUN_ETMSCOPE(__VA_ARGS__, "-i", (demo)->capture, "--symfs", (demo)->symfs)

static int copy_demo(void **state)
{
    struct demo *demo = calloc(1, sizeof(*demo));
    if (!demo)
        return -1;
    demo->folder = scratch_new();
    char *original = source_path("test-data/demo");
    char *script = format_text("cp -R '%s'/. .; chmod -R u+w .", original);
    shell_run(demo->folder, script);
    demo->capture = format_text("%s/perf.data", demo->folder);
    demo->symfs = format_text("%s/symfs", demo->folder);
    char *expected = fixture_read(demo->folder, "expected.json");
    demo->expected = json_tokener_parse(expected);
    free(expected);
    free(script);
    free(original);
    *state = demo;
    return 0;
}

static int remove_demo(void **state)
{
    struct demo *demo = *state;
    json_object_put(demo->expected);
    free(demo->capture);
    free(demo->symfs);
    scratch_remove(demo->folder);
    free(demo);
    return 0;
}

/** What @command prints, which the caller frees. */
static char *ask(const struct demo *demo, const char *command)
{
    char *script = format_text("(%s) >answer", command);
    shell_run(demo->folder, script);
    free(script);
    return fixture_read(demo->folder, "answer");
}

static json_object *item(json_object *object, const char *key, size_t index)
{
    return json_object_array_get_idx(member_of(object, key), index);
}

static const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(member_of(object, key));
}

/** The sum of @key, where it is present, over the items whose @name_key is @name, or over all. */
static int64_t sum_of(json_object *array, const char *key, const char *name_key, const char *name)
{
    int64_t sum = 0;
    for (size_t i = 0; i < json_object_array_length(array); i++) {
        json_object *object = json_object_array_get_idx(array, i);
        if (!name || strcmp(text_of(object, name_key), name) == 0)
            sum += json_object_get_int64(json_object_object_get(object, key));
    }
    return sum;
}

static int64_t expected_count(const struct demo *demo, size_t thread, const char *function)
{
    return json_object_get_int64(
        member_of(member_of(item(demo->expected, "threads", thread), "functions"), function));
}

static void counts_are_qemus_and_add_up_to_the_reports(void **state)
{
    const struct demo *demo = *state;
    json_object *report = fixture_json(RUN_DEMO(demo, "report", "--format", "json"));
    json_object *rows = member_of(report, "rows");
    for (size_t i = 0; i < json_object_array_length(member_of(demo->expected, "threads")); i++) {
        json_object *functions = member_of(item(demo->expected, "threads", i), "functions");
        json_object_object_foreach(functions, name, count)
        {
            json_object *listing = fixture_json(RUN_DEMO(demo, "annotate", name, "--format=json"));
            json_object *code = member_of(item(listing, "functions", 0), "code");
            assert_int_equal(sum_of(code, "executions", NULL, NULL), json_object_get_int64(count));
            assert_int_equal(sum_of(code, "taken", NULL, NULL),
                             sum_of(rows, "branches", "sym", name));
            json_object_put(listing);
        }
    }
    json_object_put(report);
}

static void every_instruction_and_target_is_objdumps(void **state)
{
    const struct demo *demo = *state;
    char *dump = ask(demo, "aarch64-linux-gnu-objdump --disassemble=main " PROGRAM
                           " | grep '^  *[0-9a-f]*:' | sed 's| *//.*||'");
    json_object *listing = fixture_json(RUN_DEMO(demo, "annotate", "main", "--format", "json"));
    json_object *code = member_of(item(listing, "functions", 0), "code");
    size_t count = 0;
    size_t calls = 0;
    for (char *rest = dump, *line; (line = strsep(&rest, "\n")) && *line; count++) {
        json_object *instruction = json_object_array_get_idx(code, count);
        char *at = NULL;
        assert_int_equal(strtoull(text_of(instruction, "address"), NULL, 16),
                         strtoull(line, &at, 16));
        assert_int_equal(strtoull(text_of(instruction, "opcode"), NULL, 16),
                         strtoull(at + 1, NULL, 16));
        if (strstr(line, "<main+") || strstr(line, "<read_text>")) {
            assert_contains(text_of(instruction, "text"), strrchr(line, '<'));
            calls++;
        }
    }
    assert_int_equal(json_object_array_length(code), count);
    assert_true(calls > 1);
    json_object_put(listing);
    free(dump);
}

static void text_shows_the_source(void **state)
{
    const struct demo *demo = *state;
    struct program_result result = RUN_DEMO(demo, "annotate", "crc32");
    assert_contains(result.output,
                    "textstat.c:116  crc = table[(crc ^ data[i]) & 0xff] ^ crc >> 8;\n");
    assert_null(strchr(result.output, '\033'));
    assert_string_equal(result.errors, "");
    program_result_free(&result);

    shell_run(demo->folder, "rm -r symfs/opt/demo/src");
    result = RUN_DEMO(demo, "annotate", "crc32");
    assert_contains(result.output, "textstat.c:116\n");
    assert_contains(result.errors, "/opt/demo/src/textstat.c is missing");
    program_result_free(&result);
}

static void functions_of_one_name_each_get_a_listing(void **state)
{
    const struct demo *demo = *state;
    shell_run(demo->folder, "aarch64-linux-gnu-objcopy --redefine-sym adler32=crc32 " PROGRAM);
    json_object *listing = fixture_json(RUN_DEMO(demo, "annotate", "crc32", "--format", "json"));
    json_object *functions = member_of(listing, "functions");
    assert_int_equal(json_object_array_length(functions), 2);
    assert_int_equal(sum_of(functions, "instructions", NULL, NULL),
                     expected_count(demo, 2, "crc32") + expected_count(demo, 2, "adler32"));
    json_object_put(listing);
}

static void source_lines_of_samples_and_rows_are_addr2lines(void **state)
{
    const struct demo *demo = *state;
    char *expected = format_text(
        "'%s' script -i perf.data --symfs symfs --itrace=i1i -F hw:ip -S split_lines |\n"
        "aarch64-linux-gnu-addr2line -s -e " PROGRAM " | sed 's/ (discriminator.*//'",
        program_path());
    char *lines = ask(demo, expected);
    struct program_result script =
        RUN_DEMO(demo, "script", "--itrace=i1i", "-F", "srcline", "-S", "split_lines");
    json_object *report = fixture_json(
        RUN_DEMO(demo, "report", "--sort", "srcline", "-S", "split_lines", "--format", "json"));
    char *samples = NULL;
    char *rest = NULL;
    const char *sample = strtok_r(script.output, " \n", &samples);
    int64_t count = 0;
    int64_t of_line_55 = 0;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        assert_string_equal(sample ? sample : "", line);
        sample = strtok_r(NULL, " \n", &samples);
        of_line_55 += strcmp(line, "textstat.c:55") == 0;
        count++;
    }
    json_object *rows = member_of(report, "rows");
    assert_int_equal(count, expected_count(demo, 1, "split_lines"));
    assert_int_equal(sum_of(rows, "instructions", NULL, NULL), count);
    assert_int_equal(sum_of(rows, "instructions", "srcline", "textstat.c:55"), of_line_55);
    assert_true(of_line_55 > 0);
    json_object_put(report);
    program_result_free(&script);
    free(lines);
    free(expected);
}

static void stripped_code_goes_by_address(void **state)
{
    const struct demo *demo = *state;
    char *address = ask(demo, "aarch64-linux-gnu-nm " PROGRAM
                              " | sed -n 's/^0*\\(.*\\) t crc32$/0x\\1/p' | tr -d '\\n'");
    shell_run(demo->folder, "aarch64-linux-gnu-strip " PROGRAM);

    struct program_result result = RUN_DEMO(demo, "report", "--sort", "sym", "--format", "json");
    const char *note = strstr(result.errors, "textstat is stripped");
    assert_true(note && !strstr(note + 1, "textstat is stripped"));
    assert_contains(result.errors, "/usr/lib/debug/.build-id/");
    json_object *report = fixture_json(result);
    json_object *rows = member_of(report, "rows");
    assert_true(sum_of(rows, "instructions", "sym", address) > 0);
    assert_int_equal(sum_of(rows, "instructions", NULL, NULL),
                     sum_of(member_of(demo->expected, "threads"), "instructions", NULL, NULL));

    json_object *listing = fixture_json(RUN_DEMO(demo, "annotate", address, "--format", "json"));
    json_object *code = member_of(item(listing, "functions", 0), "code");
    assert_int_equal(sum_of(code, "executions", "address", address), 9); // blocks of 35,149 bytes

    result = RUN_DEMO(demo, "annotate", "crc32");
    assert_int_equal(result.status, 1);
    assert_contains(result.errors, "textstat is stripped");
    program_result_free(&result);
    json_object_put(listing);
    json_object_put(report);
    free(address);
}

#define ON_DEMO(test) cmocka_unit_test_setup_teardown(test, copy_demo, remove_demo)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_DEMO(counts_are_qemus_and_add_up_to_the_reports),
        ON_DEMO(every_instruction_and_target_is_objdumps),
        ON_DEMO(text_shows_the_source),
        ON_DEMO(functions_of_one_name_each_get_a_listing),
        ON_DEMO(source_lines_of_samples_and_rows_are_addr2lines),
        ON_DEMO(stripped_code_goes_by_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
