// Coverage of a program that runs under qemu, against gcov's and against what its source implies.
#include "tests/annotate/fixture.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

#include <inttypes.h>

enum {
    MAX_LINES = 100,
    NOT_LISTED = -1
};

/** Builds the program with @flags, and makes a capture of it. */
static void record(const char *folder, const char *flags)
{
    if (!qemu_logs_system_calls())
        skip();
    fixture_compile(folder, flags);
    char *script =
        format_text("mkdir logs\n"
                    "qemu-aarch64 -cpu neoverse-n1 -singlestep -D logs/%%d "
                    "-d 'nochain,exec,tid,trace:guest_user_syscall*' symfs/app &\n"
                    "pid=$!; wait $pid\n"
                    "'%s-simulate' symfs /app logs $pid perf.data expected.json >/dev/null",
                    program_path());
    shell_run(folder, script);
    free(script);
}

/** Writes app.info, and returns what it holds. */
static char *export_coverage(const char *folder, const char *option, const char *message)
{
    char *script = format_text("'%s' export --symfs symfs --format lcov -o app.info %s 2>errors",
                               program_path(), option);
    shell_run(folder, script);
    char *errors = fixture_read(folder, "errors");
    assert_contains(errors, message);
    free(errors);
    free(script);
    return fixture_read(folder, "app.info");
}

static int64_t count_of_line(const char *info, unsigned line)
{
    char *start = format_text("\nDA:%u,", line);
    const char *found = strstr(info, start);
    int64_t count = found ? strtoll(found + strlen(start), NULL, 10) : NOT_LISTED;
    free(start);
    return count;
}

/** The number of the line that holds @words. */
static unsigned line_with(const char *folder, const char *words)
{
    char *source = fixture_read(folder, "symfs/src/classify.c");
    const char *found = strstr(source, words);
    if (!found)
        fail_test("no line has %s", words);
    unsigned line = 1;
    for (const char *at = source; at < found; at++)
        line += *at == '\n';
    free(source);
    return line;
}

/** gcov's lines are "COUNT:NUMBER:TEXT", with ##### for none, and - where there is no code. */
static void ask_gcov(const char *folder, int64_t counts[MAX_LINES])
{
    shell_run(folder,
              "aarch64-linux-gnu-gcc -O0 --coverage -static symfs/src/classify.c -o counted\n"
              "qemu-aarch64 ./counted\n"
              "aarch64-linux-gnu-gcov -t ./*.gcda >gcov.txt");
    char *text = fixture_read(folder, "gcov.txt");
    for (size_t i = 0; i < MAX_LINES; i++)
        counts[i] = NOT_LISTED;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *colon = strchr(line, ':');
        unsigned long number = colon ? strtoul(colon + 1, NULL, 10) : 0;
        if (number && number < MAX_LINES && colon[-1] != '-')
            counts[number] = strtoll(line, NULL, 10);
    }
    free(text);
}

static void unoptimised_code_agrees_with_gcov(void **state)
{
    const char *folder = *state;
    record(folder, "-O0 -g");
    char *info = export_coverage(folder, "", "4 of 5 functions");
    int64_t gcov[MAX_LINES];
    ask_gcov(folder, gcov);
    unsigned ran = 0;
    unsigned idle = 0;
    for (unsigned line = 1; line < MAX_LINES; line++) {
        int64_t ours = count_of_line(info, line);
        if (ours == NOT_LISTED || gcov[line] == NOT_LISTED)
            continue;
        if ((ours > 0) != (gcov[line] > 0))
            fail_test("line %u: %" PRId64 ", but gcov says %" PRId64, line, ours, gcov[line]);
        ran += ours > 0;
        idle += ours == 0;
    }
    assert_true(ran >= 15 && idle >= 6);

    assert_contains(info, "\nFNDA:15,classify\n");
    assert_contains(info, "\nFNDA:0,never_called\n");
    // gcc makes it "cmp w0, 14; bgt", which is taken to reach `continue`.
    unsigned line = line_with(folder, "the last five");
    char *ways = format_text("\nBRDA:%u,0,0,15\nBRDA:%u,0,1,5\n", line, line);
    assert_contains(info, ways);
    free(ways);
    free(info);
}

static void inlined_copies_add_up(void **state)
{
    const char *folder = *state;
    record(folder, "-O2 -g");
    char *info = export_coverage(folder, "--binary app", "4 of 5 functions");
    // classify() weighs 0, 4, 8 and 12, and main() clamps once more.
    assert_contains(info, "\nFNDA:4,weigh\n");
    assert_contains(info, "\nFNDA:5,clamp\n");
    assert_int_equal(count_of_line(info, line_with(folder, "in every copy")), 5);
    assert_int_equal(count_of_line(info, line_with(folder, "nested call")), 4);
    assert_int_equal(count_of_line(info, line_with(folder, "too large")), 0);
    assert_int_equal(count_of_line(info, line_with(folder, "dead function")), 0);
    assert_contains(info, ",0,-\n"); // the dead function's copy of the branch in clamp()
    free(info);

    shell_run(folder, "mkdir elsewhere; cd elsewhere\n"
                      "genhtml --branch-coverage -o pages ../app.info >../genhtml.txt");
    char *summary = fixture_read(folder, "genhtml.txt");
    assert_contains(summary, "(4 of 5 functions)");
    free(summary);

    char *script = format_text("'%s' annotate --symfs symfs classify >listing", program_path());
    shell_run(folder, script);
    char *listing = fixture_read(folder, "listing");
    char *frames =
        format_text("[clamp inlined at classify.c:%u]  [weigh inlined at classify.c:%u]",
                    line_with(folder, "nested call"), line_with(folder, "return weigh(value)"));
    assert_contains(listing, frames);
    free(frames);
    free(listing);
    free(script);
}

static void what_is_missing_is_said(void **state)
{
    const char *folder = *state;
    char *demo = source_path("test-data/demo");
    // The demo's trace fills the middle of its file.
    char *script = format_text("cp -R '%s'/. .; chmod -R u+w .; rm -r symfs/opt/demo/src\n"
                               "head -c 2000 symfs/opt/demo/bin/textstat |\n"
                               "dd of=perf.data bs=1 seek=$(($(wc -c <perf.data) / 2)) "
                               "conv=notrunc 2>/dev/null",
                               demo);
    shell_run(folder, script);
    free(export_coverage(folder, "", "the coverage is a lower bound"));
    char *info = export_coverage(folder, "-S crc32", "1 source file cannot be found");
    assert_contains(info, "\nSF:/opt/demo/src/textstat.c\nFN:112,crc32\nFNDA:");
    free(info);
    free(script);
    free(demo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(unoptimised_code_agrees_with_gcov),
        IN_SCRATCH(inlined_copies_add_up),
        IN_SCRATCH(what_is_missing_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
