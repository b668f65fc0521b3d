// `record` with wrong options, without permission, and after it has been killed.
#include "tests/live/recordings.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define AS_NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups "

static void wrong_options_are_refused(void **state)
{
    (void)state;
    assert_refused(RUN_ETMSCOPE("record", "--", "true"), "record needs -e EVENT");
    assert_refused(RUN_ETMSCOPE("record", "-e", GETSID), "say what to trace");
    assert_refused(RUN_ETMSCOPE("record", "--reset", "-e", GETSID), "give it alone");
    assert_refused(RUN_ETMSCOPE("record", "--drain-period", "61s"), "from 1ms to 60s");
    assert_refused(RUN_ETMSCOPE("record", "--drain-period", "0.5"), "from 1ms to 60s");
    assert_refused(RUN_ETMSCOPE("record", "--buffer-size", "2G"), "from 8K to 1G");
}

static void assert_file_holds(const char *path, const char *text)
{
    char *held = read_whole_file(path, NULL);
    assert_string_equal(held, text);
    free(held);
}

static void an_earlier_file_outlives_mistakes_and_one_recording(void **state)
{
    require_tracing();
    const struct stage *stage = *state;
    write_whole_file(stage->file, "earlier", strlen("earlier"));
    assert_refused(RUN_ETMSCOPE("record", "-e", "sys_enter_getsd", "-o", stage->file, "--", "true"),
                   "the nearest: " GETSID);
    assert_refused(RUN_ETMSCOPE("record", "-e", "sched:swich", "-o", stage->file, "--", "true"),
                   "the nearest: sched:sched_switch");
    assert_refused(RUN_ETMSCOPE("record", "-e", GETSID, "-o", stage->file, "--", "/no/such"),
                   "cannot run /no/such");
    assert_refused(RUN_ETMSCOPE("record", "-e", GETSID, "-o", "-", "--", "true"), "a pipe");
    assert_refused(RUN_ETMSCOPE("record", "-e", GETSID, "-o", "/dev/full", "--", "true"),
                   "No space left");
    // Standard error is a file here, so it goes by way of a pipe. gcov's files must not be cut.
    const char *cramped = "export GCOV_PREFIX=/dev/null GCOV_ERROR_FILE=/dev/null\n"
                          "errors=$(ulimit -f $1; \"$0\" record -e 'raw_syscalls:*' -o \"$2\" -- "
                          "    dd if=/dev/zero of=/dev/null bs=1 count=2000 status=none 2>&1)\n"
                          "status=$?; echo \"$errors\" >&2; exit $status";
    static const char *const blocks[] = {"1", "64"}; // too few for the header, and for the samples
    for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
        assert_refused(RUN_COMMAND("sh", "-c", cramped, program_path(), blocks[i], stage->file),
                       "File too large");
    assert_file_holds(stage->file, "earlier");

    free(output_of(RUN_ETMSCOPE("record", "-e", GETSID, "-o", stage->file, "--", "true")));
    char *old = format_text("%s.old", stage->file);
    assert_file_holds(old, "earlier");
    free(old);
    char *perfs = stage_perf_script(stage);
    assert_string_equal(perfs, "");
    free(perfs);
}

static void reset_clears_what_a_killed_run_left_and_nothing_else(void **state)
{
    require_tracing();
    struct stage *stage = *state;
    START_RECORDER(stage, "-p", stage->caller_pid, "--buffer-size", "8K");
    pid_t killed = stage->recorder;
    unlink(stage->file);
    START_RECORDER(stage, "-p", stage->caller_pid, "--buffer-size", "8K");
    pid_t running = stage->recorder;
    stage->recorder = killed;
    stage_stop(stage, SIGKILL);
    stage->recorder = running;
    char *strangers = format_text("/sys/kernel/tracing/instances/etmscope-%d-kept", killed);
    assert_int_equal(mkdir(strangers, 0700), 0);

    struct program_result result = RUN_ETMSCOPE("record", "--reset");
    bool was_kept = rmdir(strangers) == 0;
    assert_int_equal(result.status, 0);
    assert_true(was_kept);
    assert_int_equal(count_instances_of(killed), 0);
    assert_int_equal(count_instances_of(running), 2);
    program_result_free(&result);
    free(strangers);
}

/** In a mount namespace of its own, with a tmpfs for /sys/kernel, so the machine is not touched. */
static struct program_result record_as_nobody(const struct stage *stage, const char *preparation)
{
    char *script = format_text("umount -a -l -t tracefs,debugfs\n"
                               "mount -t tmpfs none /sys/kernel && mkdir /sys/kernel/tracing && "
                               "cp \"$0\" /sys/kernel/etmscope && %s && " AS_NOBODY
                               "true || exit 77\n" AS_NOBODY
                               "/sys/kernel/etmscope record -e " GETSID " -o \"$1\" -- true",
                               preparation);
    struct program_result result =
        RUN_COMMAND("env", "unshare", "--mount", "sh", "-c", script, program_path(), stage->file);
    free(script);
    if (result.status != 2 && result.status != 0) {
        print_message("skipped: cannot act as another user in a mount namespace: %s\n",
                      result.errors);
        program_result_free(&result);
        skip();
    }
    return result;
}

static void a_lack_of_permission_or_of_tracefs_is_told_apart(void **state)
{
    require_tracing();
    assert_refused(record_as_nobody(*state, "mount -t tracefs nodev /sys/kernel/tracing"),
                   "no permission to trace through /sys/kernel/tracing; run as root");
    assert_refused(record_as_nobody(*state, "true"),
                   "tracefs is not mounted; as root, run `mount -t tracefs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_options_are_refused),
        STAGE_TEST(an_earlier_file_outlives_mistakes_and_one_recording),
        STAGE_TEST(reset_clears_what_a_killed_run_left_and_nothing_else),
        STAGE_TEST(a_lack_of_permission_or_of_tracefs_is_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
