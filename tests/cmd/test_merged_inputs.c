// `-i perf.data -i events.data`: the story, with its trace in one file and its calls in another.
#include "base/cursor.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <string.h>
#include <sys/stat.h>

#define CODE "code app at 0x1000   one: nop; b one   two: add; b two\n"

// Both files tell of thread 7's birth, the second after the maps that the trace needs.
#define TRACE                                                                                      \
    CODE "thread tid=6 comm=shell\n"                                                               \
         "fork tid=7 parent=6 at=10\n"                                                             \
         "exec tid=7 maps=app at=20\n"                                                             \
         "piece cpu=0 at=150 start(one, tid=7) atom(E) ts(100)\n"                                  \
         "piece cpu=1 at=250 start(two, tid=7) atom(E) ts(200)\n"

#define CALLS                                                                                      \
    "capture time=exact\n" CODE "cgroup id=21 path=/work\n"                                        \
    "thread tid=6 comm=other\n"                                                                    \
    "fork tid=7 parent=6 at=30\n"                                                                  \
    "sys-enter tid=7 nr=1 at=50 cgroup=21\n"                                                       \
    "sys-enter tid=7 nr=2 at=170 cgroup=21\n"                                                      \
    "sys-enter tid=7 nr=3 at=300 cgroup=21\n"

struct pair {
    struct trace_case *trace;
    struct trace_case *events;
};

#define BOTH(pair)                                                                                 \
    "-i", (pair).trace->capture_path, "-i", (pair).events->capture_path, "--symfs",                \
        (pair).trace->symfs_path

static struct pair build_pair(const char *folder, const char *trace, const char *events)
{
    char *inner = format_text("%s/events", folder);
    mkdir(inner, 0700);
    struct pair pair = {story_build_other(folder, trace, 0), story_build_other(inner, events, 0)};
    free(inner);
    return pair;
}

static void pair_free(struct pair pair)
{
    trace_case_free(pair.trace);
    trace_case_free(pair.events);
}

static void assert_prints(struct program_result result, const char *text)
{
    assert_int_equal(result.status, 0);
    assert_contains(result.output, text);
    program_result_free(&result);
}

static void script_tells_one_story_in_either_order(void **state)
{
    struct pair pair = build_pair(*state, "capture time=exact\n" TRACE, CALLS);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, BOTH(pair)), NULL);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", pair.events->capture_path, "-i",
                                   pair.trace->capture_path, "--symfs", pair.trace->symfs_path),
                      NULL);
    pair_free(pair);
}

static void the_formats_and_threads_of_both_files_are_known(void **state)
{
    struct pair pair =
        build_pair(*state, "capture time=exact\n" TRACE "sys-exit tid=7 nr=1 result=5 at=60\n",
                   CALLS "comm tid=9 helper at=305\nsys-enter tid=9 nr=4 at=310\n");
    assert_prints(RUN_ETMSCOPE("script", BOTH(pair), "-F", "trace"), "NR 1 = 5\n");
    assert_prints(RUN_ETMSCOPE("script", BOTH(pair), "-F", "trace", "--comms", "helper"), "NR 4 (");
    pair_free(pair);
}

static void the_other_commands_see_both_files(void **state)
{
    struct pair pair = build_pair(*state, "capture time=exact\n" TRACE, CALLS);
    assert_prints(RUN_ETMSCOPE("report", BOTH(pair), "--sort", "cgroup,comm", "--format", "csv"),
                  "\n/work,app,4,2");
    assert_prints(RUN_ETMSCOPE("info", BOTH(pair)), "raw_syscalls:sys_enter");
    assert_prints(RUN_ETMSCOPE("info", BOTH(pair), "--format", "json"), "\"SAMPLE\": 3");

    char *path = format_text("%s/out", (const char *)*state);
    assert_prints(RUN_ETMSCOPE("inject", BOTH(pair), "--itrace=i2i", "-o", path), "");
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", path, "--symfs", pair.trace->symfs_path),
                      NULL);
    free(path);
    pair_free(pair);
}

static void losses_are_shown_in_their_place_whatever_the_thread(void **state)
{
    struct pair pair =
        build_pair(*state, "capture time=exact\n" TRACE,
                   CALLS "lost tid=6 count=12 at=320\nsys-enter tid=7 nr=4 at=330\n");
    struct program_result result = RUN_ETMSCOPE("script", BOTH(pair), "--tid", "7");
    assert_contains(result.errors, "the kernel dropped 12 records");
    const char *before = strstr(result.output, "NR 3 (");
    assert_non_null(before);
    const char *loss = strstr(before, "PERF_RECORD_LOST lost 12\n");
    assert_non_null(loss);
    assert_contains(loss, "NR 4 (");
    program_result_free(&result);

    result = RUN_ETMSCOPE("script", BOTH(pair), "-F", "tid");
    assert_null(strstr(result.output, "LOST"));
    program_result_free(&result);
    assert_prints(RUN_ETMSCOPE("script", BOTH(pair), "-F", "tid", "--show-lost-events"), "lost 12");
    pair_free(pair);
}

static void assert_warns(struct program_result result, const char *warning)
{
    assert_contains(result.errors, warning);
    assert_prints(result, "");
}

static void doubtful_pairs_get_a_warning(void **state)
{
    struct pair pair = build_pair(*state, "capture time=exact\n" TRACE "sys-enter tid=7 nr=1\n",
                                  "capture time=exact\n" CODE "sys-enter tid=7 nr=1 at=9000\n");
    assert_warns(RUN_ETMSCOPE("script", BOTH(pair)), "do not overlap in time");
    assert_warns(RUN_ETMSCOPE("script", BOTH(pair)), "both hold raw_syscalls:sys_enter");
    pair_free(pair);
}

static void what_cannot_merge_is_refused(void **state)
{
    struct pair pair = build_pair(*state, "capture time=exact\n" TRACE, CALLS);
    const char *events = pair.events->capture_path;
    assert_refused(RUN_ETMSCOPE("script", BOTH(pair), "-i", events), "is given twice");
    assert_refused(RUN_ETMSCOPE("inject", BOTH(pair), "-o", events), "would write over");
    assert_refused(RUN_ETMSCOPE("export", BOTH(pair), "--format", "folded", "-o", events),
                   "would replace");
    assert_refused(RUN_ETMSCOPE("dump", "--records", BOTH(pair)), "give one -i");
    assert_refused(RUN_ETMSCOPE("archive", BOTH(pair), "-o", "/dev/null"), "holds one capture");
    pair_free(pair);

    pair = build_pair(*state, "capture time=none\n" TRACE, CALLS);
    assert_refused(RUN_ETMSCOPE("script", BOTH(pair)), "have no times");
    pair_free(pair);
    pair = build_pair(*state, "capture time=exact\n" TRACE, "capture time=exact\n" TRACE);
    assert_refused(RUN_ETMSCOPE("report", BOTH(pair)), "holds trace, which only the first -i may");
    pair_free(pair);
}

/** Sets bits in the byte that lies @offset after the first @mark of a file. */
static void alter_file(const char *path, struct cursor mark, size_t offset, uint8_t bits)
{
    size_t size = 0;
    char *bytes = read_whole_file(path, &size);
    uint8_t *found = memmem(bytes, size, mark.at, mark.left);
    assert_non_null(found);
    found[offset] |= bits;
    write_whole_file(path, bytes, size);
    free(bytes);
}

static void files_of_another_kernel_or_clock_are_refused(void **state)
{
    struct pair pair =
        build_pair(*state, "capture time=exact\n" TRACE "sys-enter tid=7 nr=1\n", CALLS);
    const char *events = pair.events->capture_path;
    alter_file(events, cursor_over("NR %ld (", strlen("NR %ld (")), 0, 'n');
    assert_refused(RUN_ETMSCOPE("script", BOTH(pair)), "different tracepoints under one ID");

    // The header's fourth word says where the attrs are. use_clockid is bit 25 of their sixth.
    char *header = read_whole_file(events, NULL);
    alter_file(events, cursor_over(header, 8),
               (size_t)load_u64((uint8_t *)header + 24) + 40 + 25 / 8, 1 << 25 % 8);
    free(header);
    assert_refused(RUN_ETMSCOPE("script", BOTH(pair)), "go by different clocks");
    pair_free(pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(script_tells_one_story_in_either_order),
        IN_SCRATCH(the_formats_and_threads_of_both_files_are_known),
        IN_SCRATCH(the_other_commands_see_both_files),
        IN_SCRATCH(losses_are_shown_in_their_place_whatever_the_thread),
        IN_SCRATCH(doubtful_pairs_get_a_warning),
        IN_SCRATCH(what_cannot_merge_is_refused),
        IN_SCRATCH(files_of_another_kernel_or_clock_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
