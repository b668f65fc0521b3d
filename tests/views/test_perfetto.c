// export --format perfetto, read back by protoc.
#include "tests/support/files.h"
#include "tests/support/testing.h"
#include "tests/views/perfetto_reader.h"
#include "tests/views/recordings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Each instruction takes 100 ns, from 1000. The system call lasts until 2000, on another CPU.
#define CALLS                                                                                      \
    "code app at 0x1000  main: nop; bl outer  .back: b main  outer: bl inner  .out: ret\n"         \
    "    inner: cbz main; svc  .next: cbz main; ret\n"                                             \
    "thread tid=7 maps=app\n"                                                                      \
    "piece cpu=0 at=1550 start(main, tid=7) ts(1000) atom(EEN) exception(svc, .next) vector\n"     \
    "    ts(1500)\n"                                                                               \
    "sys-enter nr=63 arg=3 at=1600\n"                                                              \
    "sys-exit nr=63 result=-11 at=1900\n"                                                          \
    "piece cpu=1 at=2500 start(.next, tid=7) ts(2000) atom(NE) addr(.out) atom(E) addr(.back)\n"   \
    "    atom(E) ts(2400)\n"

#define TIMED_CALLS "capture time=exact\n" CALLS
#define ENTER_READ                                                                                 \
    "I raw_syscalls:sys_enter id=63 args_0=3 args_1=0 args_2=0 args_3=0 args_4=0 args_5=0\n"
#define EXIT_READ "I raw_syscalls:sys_exit id=63 ret=-11\n"

static struct program_result export_or_skip(const struct recording *recording, const char *option,
                                            const char *value)
{
    struct program_result result = recording_export(recording, "perfetto", option, value);
    if (result.status == 2 && strstr(result.errors, "built without libprotobuf-c")) {
        program_result_free(&result);
        print_message("skipped: this build has no libprotobuf-c\n");
        skip();
    }
    return result;
}

static char *export_and_decode(const struct recording *recording, const char *option,
                               const char *value)
{
    struct program_result result = export_or_skip(recording, option, value);
    assert_int_equal(result.status, 0);
    program_result_free(&result);
    return perfetto_decode(recording->exported);
}

static void assert_track(const struct recording *recording, const char *option, const char *value,
                         const char *expected)
{
    char *decoded = export_and_decode(recording, option, value);
    char *listing = perfetto_list_track(decoded, 7);
    assert_string_equal(listing, expected);
    free(listing);
    free(decoded);
}

static void calls_nest_around_tracepoints(void **state)
{
    struct recording recording = recording_of_case(*state, TIMED_CALLS);
    assert_track(&recording, NULL, NULL,
                 "app 7/7\n1000 B main\n1200 B outer\n1300 B inner\n"
                 "1600 " ENTER_READ "1900 " EXIT_READ "2200 E\n2300 E\n2400 E\n");
}

static void filters_cut_slices(void **state)
{
    struct recording recording = recording_of_case(*state, TIMED_CALLS);
    assert_track(&recording, "--time", "0.000001250,0.000001699",
                 "app 7/7\n1250 B main\n1250 B outer\n1300 B inner\n"
                 "1600 " ENTER_READ "1700 E\n1700 E\n1700 E\n");
    assert_track(&recording, "--cpu", "1",
                 "app 7/7\n2000 B main\n2000 B outer\n2000 B inner\n2200 E\n2300 E\n2400 E\n");
    assert_track(&recording, "--cpu", "0",
                 "app 7/7\n1000 B main\n1200 B outer\n1300 B inner\n"
                 "1600 " ENTER_READ "1900 " EXIT_READ "1500 E\n1500 E\n1500 E\n");
    assert_track(&recording, "--symbols", "main,inner",
                 "app 7/7\n1000 B main\n1300 B inner\n"
                 "1600 " ENTER_READ "1900 " EXIT_READ "2200 E\n2400 E\n");
    assert_track(&recording, "--max-stack", "1",
                 "app 7/7\n1000 B main\n1200 B [deeper]\n"
                 "1600 " ENTER_READ "1900 " EXIT_READ "2300 E\n2400 E\n");
}

static void no_instruction_leaves_no_file(void **state)
{
    struct recording recording = recording_of_case(*state, TIMED_CALLS);
    struct program_result result = export_or_skip(&recording, "--tid", "8");
    assert_int_equal(result.status, 1);
    assert_contains(result.errors, "nothing passes the filters");
    assert_int_not_equal(access(recording.exported, F_OK), 0);
    program_result_free(&result);
}

static void without_exact_time_the_axis_counts_instructions(void **state)
{
    struct recording recording = recording_of_case(*state, "capture time=coarse\n" CALLS);
    struct program_result result = export_or_skip(&recording, NULL, NULL);
    assert_contains(result.errors, "no durations");
    program_result_free(&result);
    assert_track(&recording, NULL, NULL,
                 "app (1 ns = 1 instruction) 7/7\n0 B main\n2 B outer\n3 B inner\n"
                 "5 " ENTER_READ "5 " EXIT_READ "7 E\n8 E\n9 E\n");
}

static void no_slice_crosses_a_gap(void **state)
{
    struct recording recording =
        recording_of_case(*state, "code app at 0x1000  main: bl leaf  leaf: nop; b leaf\n"
                                  "thread tid=7 maps=app\n"
                                  "piece start(main, tid=7) atom(EE) overflow\n"
                                  "    start(leaf, tid=7) atom(E)\n");
    assert_track(&recording, NULL, NULL,
                 "app (1 ns = 1 instruction) 7/7\n0 B main\n1 B leaf\n3 E\n3 E\n"
                 "3 I gap: overflow cpu=0\n3 B leaf\n5 E\n");
}

static void text_fields_are_arguments(void **state)
{
    struct recording recording =
        recording_of_case(*state, TIMED_CALLS "sched-switch comm=app to=9 to-comm=other at=2600\n");
    char *decoded = export_and_decode(&recording, NULL, NULL);
    char *listing = perfetto_list_track(decoded, 7);
    assert_contains(listing, "2600 I sched:sched_switch prev_comm=app prev_pid=7 ");
    assert_contains(listing, " next_comm=other next_pid=9 ");
    free(listing);
    free(decoded);
}

static void lost_events_are_an_instant(void **state)
{
    struct recording recording = recording_of_case(*state, TIMED_CALLS "lost count=4321 at=2600\n");
    char *decoded = export_and_decode(&recording, "--tid", "7");
    assert_contains(decoded, "\"lost events\"");
    assert_contains(decoded, ": 4321\n");
    free(decoded);
}

static void names_are_valid_utf8(void **state)
{
    struct recording recording = recording_of_case(*state, "code app at 0x1000  QQQ: b QQQ\n"
                                                           "thread tid=7 comm=QQQ maps=app\n"
                                                           "piece start(QQQ, tid=7) atom(E)\n");
    recording_rename(&recording, "QQQ", "a\xff\n");
    assert_track(&recording, NULL, NULL, // protoc doubles each backslash
                 "a\\\\xff\\\\x0a (1 ns = 1 instruction) 7/7\n0 B a\\\\xff\\\\x0a\n1 E\n");
}

static size_t count_lines_with(const char *listing, const char *part)
{
    size_t count = 0;
    const char *end = listing + strlen(listing);
    for (const char *at = listing; (at = memmem(at, (size_t)(end - at), part, strlen(part))); at++)
        count++;
    return count;
}

static void deep_recursion_is_cut(void **state)
{
    struct recording recording = recording_of_deep_recursion(*state);
    char *decoded = export_and_decode(&recording, NULL, NULL);
    char *listing = perfetto_list_track(decoded, 7);
    assert_int_equal(count_lines_with(listing, " B dive\n"), 249);
    assert_int_equal(count_lines_with(listing, " B [deeper]\n"), 1);
    free(listing);
    free(decoded);
}

static void the_demo_has_its_threads_and_system_calls(void **state)
{
    struct recording recording = recording_of_demo(*state);
    char *decoded = export_and_decode(&recording, NULL, NULL);
    json_object *expected = demo_expected();
    json_object *threads = member_of(expected, "threads");
    for (size_t i = 0; i < json_object_array_length(threads); i++) {
        json_object *thread = json_object_array_get_idx(threads, i);
        int tid = json_object_get_int(member_of(thread, "tid"));
        char *listing = perfetto_list_track(decoded, tid);
        char *title = format_text("%s %d/%d\n", json_object_get_string(member_of(thread, "comm")),
                                  json_object_get_int(member_of(thread, "pid")), tid);
        assert_memory_equal(listing, title, strlen(title));
        assert_int_equal(count_lines_with(listing, " I raw_syscalls:sys_enter "),
                         json_object_get_int(member_of(thread, "syscalls")));
        // In textstat.c, each call of one of these goes with one of the other.
        assert_int_equal(count_lines_with(listing, " B crc32\n"),
                         count_lines_with(listing, " B adler32\n"));
        assert_int_equal(count_lines_with(listing, " B main\n"), i == 0);
        free(title);
        free(listing);
    }
    json_object_put(expected);
    free(decoded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(calls_nest_around_tracepoints),
        IN_SCRATCH(filters_cut_slices),
        IN_SCRATCH(no_instruction_leaves_no_file),
        IN_SCRATCH(without_exact_time_the_axis_counts_instructions),
        IN_SCRATCH(no_slice_crosses_a_gap),
        IN_SCRATCH(text_fields_are_arguments),
        IN_SCRATCH(lost_events_are_an_instant),
        IN_SCRATCH(names_are_valid_utf8),
        IN_SCRATCH(deep_recursion_is_cut),
        IN_SCRATCH(the_demo_has_its_threads_and_system_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
