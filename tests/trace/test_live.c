// `trace` on processes of the test's own, beside strace and perf.
#include "live/argument_probe.h"
#include "live/controller.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"
#include "tests/trace/summaries.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKLOAD "./workload"

static char *no_tracing; // why not, or NULL
static char *no_bpf;
static bool has_kernel_strings;

static char *reason_of(struct error *error)
{
    char *reason = error ? format_text("%s", error->message) : NULL;
    error_free(error);
    return reason;
}

static void survey_kernel(void)
{
    AUTO(controller_free) struct controller *controller = NULL;
    no_tracing = reason_of(controller_new(&(struct controller_options){0}, &controller));
    if (!no_tracing && !controller_has_event(controller, "raw_syscalls:sys_enter"))
        no_tracing = format_text("no system call tracepoints");
    if (no_tracing)
        return;
    AUTO(error_free)
    struct error *error = controller_set(controller, "syscall_user_buf_size", "63");
    has_kernel_strings = !error;

    struct utsname system;
    assert_int_equal(uname(&system), 0);
    struct argument_probe_options options = {.abi = abi_of_arch(system.machine),
                                             .tasks = {&(int32_t){getpid()}, 1, NULL}};
    struct argument_probe *probe = NULL;
    no_bpf = reason_of(argument_probe_new(&options, &probe));
    argument_probe_free(probe);
}

static int set_up(void **state)
{
    scratch_setup(state);
    char *source = source_path("test-data/syscalls/workload.c");
    char *script = format_text("gcc -pthread -o workload '%s'", source);
    shell_run(*state, script);
    free(script);
    free(source);
    survey_kernel();
    return chdir(*state);
}

static int tear_down(void **state)
{
    free(no_tracing);
    free(no_bpf);
    return chdir("/") || scratch_teardown(state);
}

static void skip_for(const char *reason)
{
    if (!reason)
        return;
    print_message("skipped: %s\n", reason);
    skip();
}

static void require_command(const char *script, const char *reason)
{
    struct program_result result = RUN_COMMAND("sh", "-c", script);
    program_result_free(&result);
    skip_for(result.status ? reason : NULL);
}

static void require_strace(void)
{
    require_command("strace true", "strace is missing, or cannot trace here");
}

/** Frees @result, which must be a success, and gives its standard output. */
static char *output_of(struct program_result result)
{
    if (result.status != 0)
        fail_test("status %d: %s", result.status, result.errors);
    free(result.errors);
    return result.output;
}

/** Frees @summary, which must count what strace does for the workload's files, and two exits. */
static void assert_counts_as_strace(json_object *summary)
{
    free(output_of(RUN_COMMAND("strace", "-f", "-c", "-U", "name,calls,errors", "-o", "counts",
                               WORKLOAD, "files")));
    char *table = read_whole_file("counts", NULL);
    int64_t total = 0;
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " ");
        int64_t calls = line ? strtol(line, &line, 10) : 0;
        if (calls <= 0 || strcmp(name, "total") == 0)
            continue;
        assert_int_equal(summary_sum(summary, 0, name, "calls"), calls);
        assert_int_equal(summary_sum(summary, 0, name, "errors"), strtol(line, NULL, 10));
        total += calls;
    }
    assert_int_equal(summary_sum(summary, 0, "exit_group", "calls"), 2);
    assert_int_equal(summary_sum(summary, 0, NULL, "calls"), total + 2);
    json_object_put(summary);
    free(table);
}

static void the_summary_is_that_of_strace(void **state)
{
    (void)state;
    skip_for(no_tracing);
    require_strace();
    assert_counts_as_strace(summary_parse(
        RUN_ETMSCOPE("trace", "--summary", "--format=json", "--", WORKLOAD, "files")));
}

/** Brings the files `theirs` and `ours` to one form with sed, and compares them. */
static void assert_same_as_strace(const char *their_script, const char *our_script, int least_lines)
{
    char *script = format_text("sed -nE '%s' theirs >theirs.short; sed -nE '%s' ours >ours.short\n"
                               "diff theirs.short ours.short\n"
                               "test $(wc -l <ours.short) -ge %d",
                               their_script, our_script, least_lines);
    shell_run(".", script);
    free(script);
}

static void file_names_are_those_of_strace(void **state)
{
    (void)state;
    skip_for(no_tracing ? no_tracing : no_bpf);
    require_strace();
    free(output_of(RUN_COMMAND("strace", "-f", "-o", "theirs", WORKLOAD, "files")));
    free(output_of(RUN_ETMSCOPE("trace", "-o", "ours", "--", WORKLOAD, "files")));
    assert_same_as_strace(
        "s/.* (execve|openat|unlinkat|renameat2?)\\([^\"]*\"([^\"]*)\".*/\\1 \\2/p",
        "s/.* (execve|openat|unlinkat|renameat2?)\\((\\w+: CWD, )?\\w+: ([^,]*),.*/\\1 \\3/p", 107);
    char *lines = read_whole_file("ours", NULL);
    assert_contains(lines, "oldname: first, newdfd: CWD, newname: second");
    assert_contains(lines, " write(fd: 20<first>, buf: 0x"); // in the child
    assert_contains(lines, " fsync(fd: 20) = -1 EBADF");
    assert_null(strstr(lines, "secret"));
    free(lines);
}

/** Writes its port into @port. */
static int open_loopback(int type, char port[8])
{
    int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    bool is_open = fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
                   getsockname(fd, (struct sockaddr *)&address, &size) == 0 &&
                   (type != SOCK_STREAM || listen(fd, 4) == 0);
    skip_for(is_open ? NULL : "there is no loopback interface");
    snprintf(port, 8, "%u", ntohs(address.sin_port));
    return fd;
}

static void socket_addresses_are_those_of_strace(void **state)
{
    (void)state;
    skip_for(no_tracing ? no_tracing : no_bpf);
    require_strace();
    char tcp[8];
    char udp[8];
    int fds[] = {open_loopback(SOCK_STREAM, tcp), open_loopback(SOCK_DGRAM, udp)};
    free(output_of(RUN_COMMAND("strace", "-o", "theirs", WORKLOAD, "sockets", tcp, udp)));
    free(output_of(RUN_ETMSCOPE("trace", "-o", "ours", "--", WORKLOAD, "sockets", tcp, udp)));
    close(fds[0]);
    close(fds[1]);
    assert_same_as_strace(
        "s/^(\\w+)\\(.*AF_INET, sin_port=htons\\(([0-9]+).*\"([0-9.]+)\".*/\\1 \\3 \\2/p;"
        "s/^(\\w+)\\(.*AF_UNIX, sun_path=\"(.*)\".*/\\1 \\2/p",
        "s/.* (\\w+)\\(.*\\{ .family: INET, port: ([0-9]+), addr: ([0-9.]+) \\}.*/\\1 \\3 \\2/p;"
        "s/.* (\\w+)\\(.*\\{ .family: LOCAL, path: (.*) \\}.*/\\1 \\2/p",
        4);
}

static void written_data_is_recorded_only_when_asked_for(void **state)
{
    (void)state;
    skip_for(no_tracing ? no_tracing : no_bpf);
    char *lines = output_of(RUN_ETMSCOPE("trace", "-e", "write", "--write-data", "--string-size=5",
                                         "--", WORKLOAD, "files"));
    assert_contains(lines, "write(fd: 20<first>, buf: \"secre\"..., count: 7)");
    free(lines);
}

static void the_kernel_gives_names_without_bpf(void **state)
{
    (void)state;
    skip_for(no_tracing);
    skip_for(has_kernel_strings ? NULL : "this kernel's events carry no strings");
    char *lines = output_of(RUN_ETMSCOPE("trace", "--no-bpf", "-e", "close,unlinkat", "-e",
                                         "syscalls:sys_enter_write", "--", WORKLOAD, "files"));
    assert_contains(lines, " close(fd: 20<first>) = 0\n");
    assert_contains(lines, " unlinkat(dfd: CWD, pathname: second, flag: 0) = 0\n");
    assert_contains(lines, " syscalls:sys_enter_write(");
    assert_null(strstr(lines, "secret"));
    free(lines);
}

static void a_restart_and_an_exec_by_a_thread_are_followed(void **state)
{
    (void)state;
    skip_for(no_tracing);
    char *lines = output_of(
        RUN_ETMSCOPE("trace", "--no-bpf", "-e", "read", "--", "sh", "-c", "./workload signal"));
    assert_contains(lines, " = ? ERESTARTSYS (interrupted by a signal)\n");
    assert_contains(lines, " [restarted]: read(");
    free(lines);

    json_object *summary =
        summary_parse(RUN_ETMSCOPE("trace", "-s", "--format=json", "--", WORKLOAD, "exec"));
    assert_int_equal(summary_sum(summary, 0, "execve", "timed"), 2);
    assert_int_equal(summary_sum(summary, 0, "getppid", "calls"), 1);
    json_object_put(summary);
}

/** The workload, waiting for a byte from @channel. */
static pid_t start_waiting(int channel[2])
{
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel), 0);
    pid_t pid = fork();
    if (pid == 0) {
        dup2(channel[1], STDIN_FILENO);
        dup2(channel[1], STDOUT_FILENO);
        execl(WORKLOAD, WORKLOAD, "await", NULL);
        _exit(1);
    }
    char ready;
    assert_int_equal(read(channel[0], &ready, 1), 1);
    return pid;
}

static void a_running_process_has_its_descriptors_named(void **state)
{
    (void)state;
    skip_for(no_tracing);
    int channel[2];
    pid_t pid = start_waiting(channel);
    struct stat status;
    assert_int_equal(fstat(channel[1], &status), 0);
    // The command, which is not traced, runs once tracing has begun. It lasts as long as the
    // process.
    assert_int_equal(fcntl(channel[0], F_SETFD, 0), 0);
    close(channel[1]);
    char *process = format_text("%d", pid);
    char *script = format_text("printf x >&%d; cat <&%d >/dev/null", channel[0], channel[0]);
    char *lines = output_of(RUN_ETMSCOPE("trace", "-p", process, "--", "bash", "-c", script));
    char *wanted =
        format_text("workload/%d write(fd: 1<socket:[%ju]>,", pid, (uintmax_t)status.st_ino);
    assert_contains(lines, wanted);
    assert_contains(lines, no_bpf ? "openat(" : "filename: awaited,");
    assert_null(strstr(lines, "execve"));
    close(channel[0]);
    waitpid(pid, NULL, 0);
    free(wanted);
    free(lines);
    free(script);
    free(process);
}

static void losses_are_shown_and_counted(void **state)
{
    (void)state;
    skip_for(no_tracing);
    char *lines = output_of(RUN_ETMSCOPE("trace", "--buffer-size=8K", "--page-quota=1", "-S", "--",
                                         WORKLOAD, "loop", "5000"));
    assert_contains(lines, "(         ): LOST ");
    assert_contains(lines, "\nNot counted: ");
    assert_contains(lines, " exit_group(error_code: 0) = ?\n");
    free(lines);
}

static void a_reader_that_has_had_enough_ends_it_quietly(void **state)
{
    (void)state;
    skip_for(no_tracing);
    const char *script = "\"$0\" trace -q --no-bpf -- " WORKLOAD " loop 5000 | head -n 1";
    struct program_result result = RUN_COMMAND("sh", "-c", script, program_path());
    assert_contains(result.output, "): ");
    assert_string_equal(result.errors, "");
    program_result_free(&result);
}

static void a_recording_by_perf_has_its_calls_and_chains(void **state)
{
    (void)state;
    skip_for(no_tracing);
    require_command("perf record -N -g -m 256 -o perf.data -e raw_syscalls:sys_enter "
                    "-e raw_syscalls:sys_exit -- " WORKLOAD " loop 10",
                    "perf cannot record system calls here");
    json_object *summary = summary_parse(RUN_ETMSCOPE("trace", "-s", "--format=json"));
    assert_int_equal(summary_sum(summary, 0, "getppid", "calls"), 10);
    assert_int_equal(summary_sum(summary, 0, "close", "errors"), 10);
    json_object_put(summary);
    char *lines = output_of(RUN_ETMSCOPE("trace", "-e", "getppid"));
    assert_contains(lines, "getppid+0x");
    free(lines);
}

static void wrong_requests_are_refused(void **state)
{
    (void)state;
    skip_for(no_tracing);
    struct program_result result =
        RUN_ETMSCOPE("trace", "-e", "sched:sched_swich", "--", WORKLOAD, "loop", "1");
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, "sched:sched_switch");
    program_result_free(&result);
    result = RUN_ETMSCOPE("trace", "--no-syscalls", "--", WORKLOAD, "loop", "1");
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, "name a tracepoint");
    program_result_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_is_that_of_strace),
        cmocka_unit_test(file_names_are_those_of_strace),
        cmocka_unit_test(socket_addresses_are_those_of_strace),
        cmocka_unit_test(written_data_is_recorded_only_when_asked_for),
        cmocka_unit_test(the_kernel_gives_names_without_bpf),
        cmocka_unit_test(a_restart_and_an_exec_by_a_thread_are_followed),
        cmocka_unit_test(a_running_process_has_its_descriptors_named),
        cmocka_unit_test(losses_are_shown_and_counted),
        cmocka_unit_test(a_reader_that_has_had_enough_ends_it_quietly),
        cmocka_unit_test(a_recording_by_perf_has_its_calls_and_chains),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
