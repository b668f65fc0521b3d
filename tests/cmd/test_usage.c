// The command line, and names from a capture in each kind of output.
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

static void mistakes_are_refused_by_name(void **state)
{
    (void)state;
    assert_refused(RUN_ETMSCOPE("reprot"), "did you mean 'report'?");
    assert_refused(RUN_ETMSCOPE("report", "--symf", "."), "did you mean --symfs?");
    assert_refused(RUN_ETMSCOPE("report", "--hierarchy"), "no option --hierarchy");
    assert_refused(RUN_ETMSCOPE("report", "-n"), "no option -n");
    assert_refused(RUN_ETMSCOPE("report", "--sort"), "needs a value");
    assert_refused(RUN_ETMSCOPE("report", "--sort", "tid,parent"), "'parent' is not supported");
    assert_refused(RUN_ETMSCOPE("report", "perf.data"), "a capture goes after -i");
    assert_refused(RUN_ETMSCOPE("report", "-j", "0"), "no number from 1");
    assert_refused(RUN_ETMSCOPE("report", "--cpu", "3-1"), "'3-1' is no number or range");
    assert_refused(RUN_ETMSCOPE("report", "--time", "2,1"), "START first");
    assert_refused(RUN_ETMSCOPE("report", "--symfs", "/no/such/folder"), "/no/such/folder");
    assert_refused(RUN_ETMSCOPE("report", "-k", "/no/such/vmlinux"), "/no/such/vmlinux");
    assert_refused(RUN_ETMSCOPE("script", "-F", "tid,symof"), "did you mean 'symoff'?");
    assert_refused(RUN_ETMSCOPE("script", "-F", "tid,+ip"), "either list the fields");
    assert_refused(RUN_ETMSCOPE("script", "--itrace=bx"), "'x' is not supported");
    assert_refused(RUN_ETMSCOPE("script", "--itrace=i99999999999999999999i"), "too large");
    assert_refused(RUN_ETMSCOPE("script", "--ns=1"), "takes no value");
    assert_refused(RUN_ETMSCOPE("script", "--call-trace", "--no-itrace"), "come from the trace");
    assert_refused(RUN_ETMSCOPE("report", "--calls", "f", "--percent-limit", "1"), "no rows");
    assert_refused(RUN_ETMSCOPE("export", "--format", "folded", "-o", "-", "--binary", "app"),
                   "--dsos");
    assert_refused(RUN_ETMSCOPE("export", "--format", "lcov", "-o", "-", "--max-stack", "3"),
                   "no stacks");
    assert_refused(RUN_ETMSCOPE("export", "--format", "html", "-o", "-", "--address-base", "vaddr"),
                   "no compiler profile");
}

static void assert_output_has(struct program_result result, const char *part)
{
    assert_int_equal(result.status, 0);
    assert_contains(result.output, part);
    assert_null(strchr(result.output, '\033'));
    program_result_free(&result);
}

static void names_stay_text(void **state)
{
    struct trace_case *built = story_build_other(*state,
                                                 "code app at 0x1000 main: b main\n"
                                                 "thread tid=7 maps=app comm=PLACEHOLDER\n"
                                                 "piece start(main, tid=7) atom(E)\n",
                                                 0);
    static const char hostile[] = "=a;\"\033[2J\n\xff!";
    size_t size;
    char *bytes = read_whole_file(built->capture_path, &size);
    memcpy(memmem(bytes, size, "PLACEHOLDER", sizeof(hostile)), hostile, sizeof(hostile));
    write_whole_file(built->capture_path, bytes, size);
    free(bytes);

#define INPUT "-i", built->capture_path, "--symfs", built->symfs_path
    assert_output_has(RUN_ETMSCOPE("report", INPUT), "=a;\"\\x1b[2J\\x0a\\xff!");
    assert_output_has(RUN_ETMSCOPE("script", INPUT), "=a;\"\\x1b[2J\\x0a\\xff!");
    assert_output_has(RUN_ETMSCOPE("report", INPUT, "--sort", "comm", "--format", "csv"),
                      "\n\"'=a;\"\"\\x1b[2J\\x0a\\xff!\",1,");
    assert_output_has(RUN_ETMSCOPE("report", INPUT, "--sort", "comm", "--format", "json"),
                      "\"comm\": \"=a;\\\"\\\\x1b[2J\\\\x0a\\\\xff!\"");
    assert_output_has(RUN_ETMSCOPE("export", INPUT, "--format", "folded", "-o", "-"),
                      "=a:\"\\x1b[2J\\x0a\\xff!-7/7;main 1\n");
#undef INPUT
    trace_case_free(built);
}

static void a_list_of_names_may_come_from_windows(void **state)
{
    struct trace_case *built = story_build(*state, STORY_FILE);
    static const char list[] = "\xef\xbb\xbftwo \r\n\r\nnone\r\n";
    char *path = format_text("%s/names.txt", (const char *)*state);
    char *option = format_text("file://%s", path);
    write_whole_file(path, list, strlen(list));
    struct program_result result =
        RUN_ETMSCOPE("report", "-i", built->capture_path, "--symfs", built->symfs_path, "-S",
                     option, "--sort", "sym", "--format", "csv");
    assert_contains(result.output, "\ntwo,2,");
    assert_null(strstr(result.output, "one"));
    program_result_free(&result);
    free(option);
    free(path);
    trace_case_free(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_refused_by_name),
        IN_SCRATCH(names_stay_text),
        IN_SCRATCH(a_list_of_names_may_come_from_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
