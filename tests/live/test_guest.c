// `guest` on a chain of this test's own threads, which -p keeps it to: a command writes to a FIFO,
// which wakes the relay, which wakes the last thread, which makes the call that stands for
// kvm_exit.
#include "tests/live/tracing.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <fcntl.h>
#include <json.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GOAL "syscalls:sys_enter_getpgid"

/** A thread that sleeps until a byte comes, and then passes it on or does the goal. */
struct sleeper {
    int input;
    int output; // or -1
    _Atomic int32_t tid;
    pthread_t thread;
};

struct scene {
    char *folder;
    char *fifo;
    char *own_pid;
    struct sleeper relay;
    struct sleeper last;
};

static void *run_sleeper(void *context)
{
    struct sleeper *sleeper = context;
    sleeper->tid = gettid();
    for (char byte; read(sleeper->input, &byte, 1) == 1;) {
        if (sleeper->output < 0)
            syscall(SYS_getpgid, 0);
        else if (write(sleeper->output, &byte, 1) != 1)
            break;
    }
    return NULL;
}

static bool is_asleep(int32_t tid)
{
    char *path = format_text("/proc/self/task/%d/stat", tid);
    FILE *file = fopen(path, "r");
    char line[256] = "";
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof(line), file));
    fclose(file);
    free(path);
    return strstr(line, ") S ") != NULL;
}

/** Only a thread that sleeps is woken. */
static void start_sleeper(struct sleeper *sleeper, int input, int output)
{
    sleeper->input = input;
    sleeper->output = output;
    assert_int_equal(pthread_create(&sleeper->thread, NULL, run_sleeper, sleeper), 0);
    while (!sleeper->tid || !is_asleep(sleeper->tid))
        sched_yield();
}

static void stop_sleeper(struct sleeper *sleeper)
{
    pthread_cancel(sleeper->thread);
    pthread_join(sleeper->thread, NULL);
    close(sleeper->input);
    if (sleeper->output >= 0)
        close(sleeper->output);
}

static int set_up(void **state)
{
    struct scene *scene = calloc(1, sizeof(*scene));
    assert_non_null(scene);
    *state = scene;
    scene->folder = scratch_new();
    scene->fifo = format_text("%s/fifo", scene->folder);
    scene->own_pid = format_text("%d", getpid());
    int ends[2];
    assert_int_equal(mkfifo(scene->fifo, 0600), 0);
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    start_sleeper(&scene->last, ends[0], -1);
    start_sleeper(&scene->relay, open(scene->fifo, O_RDWR | O_CLOEXEC), ends[1]);
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    stop_sleeper(&scene->relay);
    stop_sleeper(&scene->last);
    free(scene->own_pid);
    free(scene->fifo);
    scratch_remove(scene->folder);
    free(scene);
    return 0;
}

static struct program_result watch_script(const struct scene *scene, const char *timeout,
                                          const char *script)
{
    require_tracing();
    return RUN_ETMSCOPE("guest", "-p", scene->own_pid, "--until", GOAL, "--timeout", timeout,
                        "--format", "json", "--", "sh", "-c", script, scene->fifo);
}

static int32_t id_at(struct json_object *list, size_t index)
{
    return json_object_get_int(json_object_array_get_idx(list, index));
}

/** The script has printed the PID of its shell as the first line. */
static void assert_chain(const struct scene *scene, struct program_result result, size_t length)
{
    assert_string_equal(result.errors, "");
    assert_int_equal(result.status, 0);
    char *rest = NULL;
    long shell = strtol(result.output, &rest, 10);
    struct json_object *document = json_tokener_parse(rest);
    assert_non_null(document);
    struct json_object *chain = json_object_object_get(document, "chain");
    assert_int_equal(json_object_array_length(chain), length);
    assert_int_equal(id_at(chain, 0), shell);
    assert_int_equal(id_at(chain, length - 2), scene->relay.tid);
    assert_int_equal(id_at(chain, length - 1), scene->last.tid);
    assert_int_equal(json_object_get_int(json_object_object_get(document, "vcpu")),
                     scene->last.tid);
    assert_int_equal(json_object_get_int(json_object_object_get(document, "tgid")), getpid());
    json_object_put(document);
    program_result_free(&result);
}

static void the_chain_leaves_the_command(void **state)
{
    assert_chain(*state, watch_script(*state, "60", "echo $$; echo >\"$0\""), 3);
}

static void the_commands_children_are_followed(void **state)
{
    assert_chain(*state, watch_script(*state, "60", "echo $$; (echo >\"$0\"); true"), 4);
}

static void a_command_that_reaches_nothing_has_no_answer(void **state)
{
    struct program_result result = watch_script(*state, "60", "exit 3");
    assert_int_equal(result.status, 1);
    assert_contains(result.output, "\"vcpu\": null");
    assert_contains(result.errors, "sh ended with status 3");
    program_result_free(&result);
}

static void the_timeout_ends_the_wait(void **state)
{
    struct program_result result = watch_script(*state, "1", "exec sleep 60");
    assert_int_equal(result.status, 1);
    assert_contains(result.errors, "gave up after 1 s");
    program_result_free(&result);
}

static void a_running_thread_that_sleeps_on_has_no_answer(void **state)
{
    const struct scene *scene = *state;
    require_tracing();
    char *from = format_text("%d", scene->relay.tid);
    struct program_result result = RUN_ETMSCOPE("guest", "-p", scene->own_pid, "--from", from,
                                                "--until", "sched:sched_waking", "--timeout", "1");
    char *reason = format_text("thread %s woke no other thread", from);
    assert_int_equal(result.status, 1);
    assert_contains(result.errors, reason);
    free(reason);
    free(from);
    program_result_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_chain_leaves_the_command, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_commands_children_are_followed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_command_that_reaches_nothing_has_no_answer, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_timeout_ends_the_wait, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_running_thread_that_sleeps_on_has_no_answer, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
