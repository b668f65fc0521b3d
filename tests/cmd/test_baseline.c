// `check --baseline` and `report --baseline`, which need two captures, and the JUnit file.
#include "base/packer.h"
#include "tests/support/files.h"
#include "tests/support/libraries.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <sys/stat.h>
#include <unistd.h>

#define CODE "--symfs", "new/symfs", "-k", "new/symfs/vmlinux"
#define CHECK(...) RUN_ETMSCOPE("check", "-i", "new/perf.data", CODE, __VA_ARGS__)
#define REPORT(...) RUN_ETMSCOPE("report", "-i", "new/perf.data", CODE, __VA_ARGS__)
#define OLD_CAPTURE "--baseline", "old/perf.data"
#define OLD_REPORT "--baseline", "old.json"

// Each turn of a loop is two instructions.
#define WORK(turns) " start(work, tid=7) atom(E)*" #turns
#define EXTRA(turns) " start(extra, tid=7) atom(E)*" #turns
#define KERNEL(turns) " start(handler, el1, tid=7) atom(E)*" #turns

static int enter_scratch(void **state)
{
    scratch_setup(state);
    return chdir(*state);
}

static void record(const char *folder, const char *packets)
{
    char *text = format_text("capture kernel\n"
                             "code app at 0x1000   work: nop; b work   extra: add; b extra\n"
                             "code vmlinux at 0xffff800008010000 kernel   handler: nop; b handler\n"
                             "thread tid=7 maps=app\n"
                             "piece %s\n",
                             packets);
    assert_int_equal(mkdir(folder, 0700), 0);
    trace_case_free(story_build_other(folder, text, 0));
    free(text);
}

static void save_output(struct program_result result, const char *path)
{
    write_whole_file(path, result.output, strlen(result.output));
    program_result_free(&result);
}

/** Makes old/ and new/, and the report old.json. */
static void record_both(const char *old_packets, const char *new_packets)
{
    record("old", old_packets);
    record("new", new_packets);
    save_output(RUN_ETMSCOPE("report", "-i", "old/perf.data", CODE, "--format", "json"),
                "old.json");
}

static void assert_prints(struct program_result result, int status, const char *part)
{
    assert_contains(result.output, part);
    assert_int_equal(result.status, status);
    program_result_free(&result);
}

/** The baseline ran WORK(100), and the new capture WORK(107). */
static void assert_limit_is_exact(const char *baseline)
{
    assert_prints(CHECK("--baseline", baseline, "--max-increase", "7"), 0,
                  "ok    increase: 200 -> 214 user-space instructions (+14, +7.00%)");
    assert_prints(CHECK("--baseline", baseline, "--max-increase", "6.99%"), 1,
                  "that is 1 over the limit of +6.99%");
}

static void the_limit_is_exact_for_a_capture_and_a_report(void **state)
{
    (void)state;
    record_both(WORK(100), WORK(107));
    assert_limit_is_exact("old/perf.data");
    assert_limit_is_exact("old.json");
    assert_prints(CHECK(OLD_REPORT), 1, "that is 14 over the limit of +0%");
}

static void the_limit_is_exact_for_an_archive(void **state)
{
    (void)state;
    need_libarchive();
    record_both(WORK(100), WORK(107));
    assert_prints(RUN_ETMSCOPE("archive", "-i", "old/perf.data", CODE, "-o", "old.archive"), 0, "");
    assert_limit_is_exact("old.archive");
}

static void kernel_instructions_are_not_gated(void **state)
{
    (void)state;
    record_both(WORK(10) KERNEL(1), WORK(10) KERNEL(50));
    assert_prints(CHECK(OLD_CAPTURE, "--per-symbol"), 0, "20 -> 20 user-space");
    assert_prints(CHECK(OLD_REPORT, "--per-symbol"), 0, "20 -> 20 user-space");
}

static void a_new_symbol_counts_unless_it_is_small(void **state)
{
    (void)state;
    record_both(WORK(100), WORK(90) EXTRA(10));
    assert_prints(CHECK(OLD_REPORT), 0, "200 -> 200");
    assert_prints(CHECK(OLD_REPORT, "--per-symbol", "--min-instructions", "20"), 1,
                  "FAIL  per-symbol extra in app: 20 user-space instructions, and none in");
    assert_prints(CHECK(OLD_REPORT, "--per-symbol", "--min-instructions", "21"), 0,
                  "1 symbol compared");
}

static void lost_trace_is_no_improvement(void **state)
{
    (void)state;
    record_both(WORK(100), WORK(50) " overflow");
    assert_prints(CHECK(OLD_REPORT, "--max-gaps", "9", "--max-increase", "50"), 1,
                  "FAIL  increase: cannot be judged, because the capture has 1 gap");
    struct program_result result = REPORT(OLD_REPORT);
    assert_contains(result.errors, "a decrease may be only lost trace");
    program_result_free(&result);
}

static void a_baseline_with_gaps_proves_nothing(void **state)
{
    (void)state;
    record_both(WORK(100) " overflow", WORK(50));
    assert_prints(CHECK(OLD_CAPTURE, "--max-gaps", "9"), 1, "because the baseline has 1 gap");
    assert_prints(CHECK(OLD_REPORT, "--max-gaps", "9"), 1, "because the baseline has 1 gap");
}

static void untraced_user_space_is_no_improvement(void **state)
{
    (void)state;
    record_both(WORK(100), KERNEL(5));
    assert_prints(CHECK(OLD_REPORT), 1, "the capture has no user-space instruction");
}

static void a_cut_off_file_fails_on_either_side(void **state)
{
    (void)state;
    record_both(WORK(100), WORK(100));
    struct stat status;
    assert_int_equal(stat("new/perf.data", &status), 0);
    assert_int_equal(truncate("new/perf.data", status.st_size - 1), 0);
    assert_prints(CHECK("--max-gaps", "9"), 1, "FAIL  records: the capture is cut off");
    save_output(REPORT("--format", "json"), "cut.json");
    assert_prints(RUN_ETMSCOPE("check", "-i", "old/perf.data", CODE, "--baseline", "cut.json"), 1,
                  "because the baseline is cut off");
}

static void a_report_compares_only_under_its_own_filters(void **state)
{
    (void)state;
    record_both(WORK(100) EXTRA(9), WORK(100) EXTRA(50));
    assert_prints(CHECK(OLD_CAPTURE, "--symbols", "work"), 0, "200 -> 200");
    assert_refused(CHECK(OLD_REPORT, "--symbols", "work"), "only under the same filters");
    save_output(REPORT("--format", "json", "--symbols", "work,other"), "work.json");
    assert_prints(CHECK("--baseline", "work.json", "--symbols", "other,work"), 0, "200 -> 200");
    assert_refused(CHECK("--baseline", "work.json"), "only under the same filters");
}

static void assert_baseline_refused(const char *text, const char *part)
{
    write_whole_file("bad.json", text, strlen(text));
    assert_refused(CHECK("--baseline", "bad.json"), part);
}

static void unusable_baselines_are_refused_with_the_cause(void **state)
{
    (void)state;
    record_both(WORK(100), WORK(100) EXTRA(1));
    assert_baseline_refused("{\"version\": 2}", "version 2");
    assert_baseline_refused("{\"version\": 1, \"instructions\": 9}",
                            "lacks the key \"user_instructions\"");
    assert_baseline_refused("{\"version\": 1, \"user_instructions\": -9}", "-9, which is no count");
    assert_baseline_refused("{\"version\": 1,\n\"instr", "bad.json:2: this is not valid JSON");
    assert_baseline_refused("dso,sym,instructions\n", "the output of `report --format json`");
    assert_refused(CHECK("--baseline", "absent.json"), "--baseline absent.json");

    save_output(REPORT("--format", "json", "--sort", "tid"), "threads.json");
    assert_prints(CHECK("--baseline", "threads.json"), 0, "202 -> 202");
    assert_refused(CHECK("--baseline", "threads.json", "--per-symbol"), "--sort dso,sym");
    save_output(REPORT("--format", "json", "--percent-limit", "5"), "top.json");
    assert_refused(REPORT("--baseline", "top.json"), "add up to 200 instructions");
}

static void wrong_usage_is_refused(void **state)
{
    (void)state;
    record_both(WORK(1), WORK(1));
    assert_refused(CHECK("--max-increase", "1"), "needs --baseline");
    assert_refused(CHECK(OLD_REPORT, "--max-increase", "1,5"), "no percentage");
    assert_refused(CHECK(OLD_REPORT, "--min-instructions", "5"), "needs --per-symbol");
    assert_refused(CHECK(OLD_REPORT, "--junit", "old.json"), "would replace an input");
    assert_refused(REPORT(OLD_REPORT, "--sort", "tid"), "no other --sort");
}

/** The report in test-data has 180 in work, and 20 in a function that is gone. */
static void assert_reads_as_version_1(const char *path)
{
    assert_prints(
        CHECK("--baseline", path, "--per-symbol", "--max-increase", "5"), 1,
        "FAIL  per-symbol work in app: 180 -> 198 user-space instructions (+18, +10.00%)");
    assert_prints(REPORT("--baseline", path, "--format", "csv"), 0,
                  "dso,sym,before,after,difference,percent,status\n"
                  "app,größe,20,0,-20,-100.00,gone\n"
                  "app,work,180,198,18,10.00,changed\n"
                  "[kernel.kallsyms],handler,6,6,0,0.00,same\n");
}

static void pack_unit(struct packer *file, uint16_t unit, bool is_big_endian)
{
    pack_u16(file, is_big_endian ? __builtin_bswap16(unit) : unit);
}

/** With a byte-order mark and CRLF. @text has no character of over two bytes. */
static void save_as_utf16(const char *text, bool is_big_endian, const char *path)
{
    struct packer file = {0};
    pack_unit(&file, 0xfeff, is_big_endian);
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        uint16_t unit = *at;
        if (unit == '\n')
            pack_unit(&file, '\r', is_big_endian);
        if (unit >= 0x80)
            unit = (uint16_t)((unit & 0x1f) << 6 | (*++at & 0x3f));
        pack_unit(&file, unit, is_big_endian);
    }
    write_whole_file(path, file.bytes.items, file.bytes.count);
    packer_free(&file);
}

static void a_version_1_report_is_read_however_it_was_saved(void **state)
{
    (void)state;
    record("new", WORK(99) KERNEL(3));
    char *path = source_path("test-data/baselines/version-1.json");
    assert_reads_as_version_1(path);

    char *text = read_whole_file(path, NULL);
    char *marked = format_text("\xef\xbb\xbf%s", text);
    write_whole_file("saved.json", marked, strlen(marked));
    assert_reads_as_version_1("saved.json");
    save_as_utf16(text, false, "saved.json");
    assert_reads_as_version_1("saved.json");
    save_as_utf16(text, true, "saved.json");
    assert_reads_as_version_1("saved.json");
    free(marked);
    free(text);
    free(path);
}

static void report_shows_the_change_in_each_symbol(void **state)
{
    (void)state;
    record_both(WORK(100) KERNEL(2), WORK(75) EXTRA(5));
    assert_prints(REPORT(OLD_CAPTURE), 0,
                  "    Before       After  Difference      Change  Object             Symbol\n"
                  "       204         160         -44     -21.57%  (total)\n"
                  "       200         150         -50     -25.00%  app                work\n"
                  "         0          10         +10         new  app                extra\n"
                  "         4           0          -4        gone  [kernel.kallsyms]  handler\n");
    assert_prints(REPORT(OLD_REPORT, "--format", "json"), 0,
                  "      \"sym\": \"extra\",\n"
                  "      \"before\": 0,\n"
                  "      \"after\": 10,\n"
                  "      \"difference\": 10,\n"
                  "      \"percent\": null,\n"
                  "      \"status\": \"new\"\n");
}

static void assert_junit_has(const char *part)
{
    char *xml = read_whole_file("junit.xml", NULL);
    assert_contains(xml, part);
    free(xml);
}

static void junit_is_written_whatever_the_result(void **state)
{
    (void)state;
    record("new", WORK(1));
    assert_prints(CHECK("--junit", "junit.xml", "--executed", "a<&\">\x01\xff\xef\xbf\xbf"), 1,
                  "1 of 4 checks failed");
    assert_junit_has("tests=\"4\" failures=\"1\"");
    assert_junit_has("name=\"executed a&#60;&#38;&#34;&#62;\\x01\\xff\\xef\\xbf\\xbf\">\n"
                     "      <failure message=\"no traced binary");
    assert_prints(CHECK("--junit", "junit.xml"), 0, "All 3 checks passed");
    assert_junit_has("tests=\"3\" failures=\"0\"");
    assert_refused(CHECK("--junit", "junit.xml", "--baseline", "absent"), "--baseline absent");
    assert_junit_has("<failure message=\"--baseline absent");

    static const char *const mistakes[][3] = {
        {"--symdir", "absent", "--symdir absent"},
        {"--max-gaps", "x", "--max-gaps"},
        {"--exectued", "main", "--exectued"},
        {"--max-increase", "2", "--max-increase needs"},
        {"stray", "-q", "stray"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        assert_prints(CHECK("--junit", "junit.xml"), 0, "All 3 checks passed");
        assert_refused(CHECK(mistakes[i][0], mistakes[i][1], "--junit", "junit.xml"),
                       mistakes[i][2]);
        assert_junit_has("tests=\"1\" failures=\"1\"");
        assert_junit_has(mistakes[i][2]);
    }
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, scratch_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_limit_is_exact_for_a_capture_and_a_report),
        SCRATCH_TEST(the_limit_is_exact_for_an_archive),
        SCRATCH_TEST(kernel_instructions_are_not_gated),
        SCRATCH_TEST(a_new_symbol_counts_unless_it_is_small),
        SCRATCH_TEST(lost_trace_is_no_improvement),
        SCRATCH_TEST(a_baseline_with_gaps_proves_nothing),
        SCRATCH_TEST(untraced_user_space_is_no_improvement),
        SCRATCH_TEST(a_cut_off_file_fails_on_either_side),
        SCRATCH_TEST(a_report_compares_only_under_its_own_filters),
        SCRATCH_TEST(unusable_baselines_are_refused_with_the_cause),
        SCRATCH_TEST(wrong_usage_is_refused),
        SCRATCH_TEST(a_version_1_report_is_read_however_it_was_saved),
        SCRATCH_TEST(report_shows_the_change_in_each_symbol),
        SCRATCH_TEST(junit_is_written_whatever_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
