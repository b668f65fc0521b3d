// What `record` writes, as etmscope and perf read it.
#include "live/proc.h"
#include "tests/live/recordings.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOSS "PERF_RECORD_LOST lost "
#define SCRIPT(stage, ...) output_of(RUN_ETMSCOPE("script", "-i", (stage)->file, __VA_ARGS__))

static void a_command_and_its_children_are_recorded_with_their_markers(void **state)
{
    require_tracing();
    const struct stage *stage = *state;
    const char *script = "echo before >$ETMSCOPE_TRACE_MARKER; env false; "
                         "echo after >$ETMSCOPE_TRACE_MARKER; exit 3";
    struct program_result result = RUN_ETMSCOPE("record", "-e", "syscalls:sys_enter_exit_group",
                                                "-o", stage->file, "--", "sh", "-c", script);
    assert_int_equal(result.status, 3);
    assert_contains(result.errors, " events, 0 overruns, 0 drops\n");
    assert_contains(result.errors, "wrote 4 samples to");
    program_result_free(&result);

    char *own = SCRIPT(stage, "-q");
    char *rest = own;
    static const char *const lines[][2] = {{" sh ", ": before"},
                                           {" false ", "error_code: 0x00000001"},
                                           {" sh ", ": after"},
                                           {" sh ", "error_code: 0x00000003"}};
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
        const char *line = strsep(&rest, "\n");
        assert_contains(line, lines[i][0]);
        assert_contains(line, lines[i][1]);
    }
    assert_string_equal(rest, "");
    free(own);

    char *perfs = stage_perf_script(stage);
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
        assert_contains(perfs, lines[i][1]);
    assert_int_equal(count_in(perfs, " false "), 1);
    free(perfs);
}

static void kernel_addresses_get_names_and_written_data_is_left_out(void **state)
{
    require_tracing();
    const struct stage *stage = *state;
    free(output_of(RUN_ETMSCOPE("record", "-e", "syscalls:sys_enter_write", "-o", stage->file, "--",
                                "sh", "-c", "echo private; echo mark >$ETMSCOPE_TRACE_MARKER")));
    size_t size = 0;
    char *bytes = read_whole_file(stage->file, &size);
    assert_null(memmem(bytes, size, "private", strlen("private")));
    free(bytes);
    struct stat status;
    assert_int_equal(stat(stage->file, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);

    struct program_result visible =
        RUN_COMMAND("grep", "-q", "^0*[1-9a-f].* tracing_mark_write$", "/proc/kallsyms");
    char *text = SCRIPT(stage, "-q", "--comms", "sh"); // gcov writes its counts before the exec
    assert_int_equal(count_in(text, "sys_enter_write: "), 2);
    assert_contains(text, visible.status == 0 ? "tracing_mark_write: mark\n" : ": mark\n");
    program_result_free(&visible);
    free(text);
}

static uint64_t sum_of_losses(const char *text)
{
    uint64_t sum = 0;
    for (; (text = strstr(text, LOSS)); text++)
        sum += strtoull(text + strlen(LOSS), NULL, 10);
    return sum;
}

static void with_a_small_buffer_recorded_and_lost_are_all_that_happened(void **state)
{
    require_tracing();
    struct stage *stage = *state;
    START_RECORDER(stage, "-p", stage->caller_pid, "--buffer-size", "16K", "--drain-period", "1ms");
    caller_call(&stage->caller, SYS_getsid, 30000, 0);
    kill(stage->recorder, SIGSTOP); // so that some are lost on any machine
    assert_int_equal(waitpid(stage->recorder, NULL, WUNTRACED), stage->recorder);
    caller_call(&stage->caller, SYS_getsid, 20000, 1);
    kill(stage->recorder, SIGCONT);
    assert_int_equal(stage_stop(stage, SIGINT), 0);

    char *own = SCRIPT(stage, "--pid", stage->caller_pid);
    uint64_t lost = sum_of_losses(own);
    assert_true(lost > 0);
    assert_int_equal(count_in(own, GETSID) + lost, 50000);
    free(own);
    char *info = output_of(RUN_ETMSCOPE("info", "-i", stage->file, "--format", "json"));
    char *total = format_text("\"lost_records\": %" PRIu64 ",", lost);
    assert_contains(info, total);
    free(total);
    free(info);

    char *perfs = stage_perf_script(stage);
    assert_int_equal(sum_of_losses(perfs), lost);
    assert_int_equal(count_in(perfs, GETSID) + lost, 50000);
    free(perfs);
}

static void wait_until_the_file_has(const struct stage *stage, size_t count)
{
    for (int tries = 0;; tries++) {
        struct program_result result = RUN_ETMSCOPE("script", "-i", stage->file);
        bool has_them = count_in(result.output, GETSID ": pid:") == count && !*result.errors;
        program_result_free(&result);
        if (has_them)
            return;
        wait_a_moment(tries);
    }
}

static void each_sigusr1_and_ctrl_c_leave_a_whole_file(void **state)
{
    require_tracing();
    struct stage *stage = *state;
    START_RECORDER(stage, "-p", stage->caller_pid, "--drain-period", "60s");
    pid_t recorder = stage->recorder;
    for (size_t round = 1; round <= 2; round++) {
        caller_call(&stage->caller, SYS_getsid, 10, (int)round);
        kill(recorder, SIGUSR1);
        wait_until_the_file_has(stage, 10 * round);
    }
    caller_call(&stage->caller, SYS_getsid, 5, 0);
    assert_int_equal(count_instances_of(recorder), 2);
    assert_int_equal(stage_stop(stage, SIGINT), 0);
    assert_int_equal(count_instances_of(recorder), 0);

    struct program_result result = RUN_ETMSCOPE("script", "-i", stage->file);
    assert_string_equal(result.errors, "");
    assert_int_equal(count_in(result.output, GETSID ": pid:"), 25);
    program_result_free(&result);
    char *perfs = stage_perf_script(stage);
    assert_int_equal(count_in(perfs, GETSID ": pid:"), 25);
    free(perfs);
}

static void put_in_cgroup(const char *folder, pid_t pid)
{
    char *path = format_text("%s/cgroup.procs", folder);
    char *text = format_text("%d", pid);
    write_whole_file(path, text, strlen(text));
    free(text);
    free(path);
}

/** -p keeps the recorder to the caller, which moves through cgroups below the test's own. */
static void only_the_calls_made_in_a_cgroup_or_below_it_are_kept(void **state)
{
    require_tracing();
    struct stage *stage = *state;
    char mount[PATH_MAX] = "";
    char own[PATH_MAX] = "";
    AUTO(error_free) struct error *error = proc_find_cgroup_mount(mount);
    bool has_cgroups = !error && proc_read_cgroup(getpid(), own);
    char *name = format_text("%s/etmscope-test-%d", strcmp(own, "/") == 0 ? "" : own, getpid());
    char *folders[] = {format_text("%s%s", mount, own), format_text("%s%s", mount, name),
                       format_text("%s%s/inner", mount, name)};
    has_cgroups = has_cgroups && mkdir(folders[1], 0755) == 0 && mkdir(folders[2], 0755) == 0;
    if (has_cgroups) {
        START_RECORDER(stage, "-p", stage->caller_pid, "-G", name);
        static const long calls[] = {100, 20, 3, 400};
        for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
            put_in_cgroup(folders[i % ARRAY_SIZE(folders)], stage->caller.pid);
            caller_call(&stage->caller, SYS_getsid, calls[i], 0);
        }
        rmdir(folders[2]);
        rmdir(folders[1]);
        assert_int_equal(stage_stop(stage, SIGTERM), 0);
        char *text = SCRIPT(stage, "-F", "event,cgroup");
        assert_int_equal(count_in(text, GETSID), 23);
        assert_int_equal(count_in(text, name), 23);
        assert_int_equal(count_in(text, "/inner"), 3);
        free(text);
    }
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
        free(folders[i]);
    free(name);
    if (!has_cgroups) {
        print_message("skipped: no version 2 cgroup can be made here\n");
        skip();
    }
}

/** Reads the next time that `script --ns -F time` has printed. */
static uint64_t take_time(char **text)
{
    uint64_t seconds = strtoull(*text, text, 10);
    uint64_t time = seconds * NS_PER_SECOND + strtoull(*text + 1, text, 10);
    *text += strcspn(*text, "\n");
    return time;
}

/** The trace is simulated to have run in the caller, between its two real calls. */
static void a_recording_merges_with_a_trace_of_the_same_run(void **state)
{
    require_tracing();
    struct stage *stage = *state;
    START_RECORDER(stage, "-p", stage->caller_pid);
    caller_call(&stage->caller, SYS_getsid, 1, 0);
    caller_call(&stage->caller, SYS_getsid, 1, 0);
    assert_int_equal(stage_stop(stage, SIGINT), 0);
    char *times = SCRIPT(stage, "--ns", "-F", "time");
    char *rest = times;
    uint64_t first = take_time(&rest);
    uint64_t second = take_time(&rest);
    char *story = format_text(
        "capture time=exact\n"
        "code app at 0x1000 main: nop; b main\n"
        "thread tid=%d maps=app comm=caller\n"
        "piece at=%" PRIu64 " start(main, tid=%d) ts(%" PRIu64 ") atom(E) ts(%" PRIu64 ")\n",
        stage->caller.pid, second + 10, stage->caller.pid, first + 1, second - 1);
    struct trace_case *built = story_build_other(stage->folder, story, 0);

    char *text = SCRIPT(stage, "-i", built->capture_path, "--symfs", built->symfs_path,
                        "--itrace=i2i", "-F", "comm,event,ip,sym");
    rest = text;
    static const char *const lines[] = {GETSID, "1004 main", GETSID};
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
        const char *line = strsep(&rest, "\n");
        assert_contains(line, " caller ");
        assert_contains(line, lines[i]);
    }
    assert_string_equal(rest, "");
    free(text);
    trace_case_free(built);
    free(story);
    free(times);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_command_and_its_children_are_recorded_with_their_markers),
        STAGE_TEST(kernel_addresses_get_names_and_written_data_is_left_out),
        STAGE_TEST(with_a_small_buffer_recorded_and_lost_are_all_that_happened),
        STAGE_TEST(each_sigusr1_and_ctrl_c_leave_a_whole_file),
        STAGE_TEST(only_the_calls_made_in_a_cgroup_or_below_it_are_kept),
        STAGE_TEST(a_recording_merges_with_a_trace_of_the_same_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
