#include "tests/live/tracing.h"

#include "live/controller.h"
#include "tests/support/testing.h"

#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct order {
    long number;
    long count;
    int cpu_choice;
};

void require_tracing(void)
{
    struct controller *controller = NULL;
    struct error *error =
        controller_new(&(struct controller_options){.buffer_bytes = 8 * KIB}, &controller);
    bool can_trace = !error && controller_has_event(controller, "syscalls:sys_enter_getppid");
    if (!can_trace)
        print_message("skipped: %s\n", error ? error->message : "no system call tracepoints");
    error_free(error);
    controller_free(controller);
    if (!can_trace)
        skip();
}

size_t count_instances_of(pid_t pid)
{
    char *pattern = format_text("/sys/kernel/tracing/instances/etmscope-%d-*", pid);
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    free(pattern);
    return count;
}

static void move_to(const cpu_set_t *allowed, int choice)
{
    choice %= CPU_COUNT(allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, allowed) || choice-- != 0)
            continue;
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        sched_setaffinity(0, sizeof(one), &one);
    }
}

__attribute__((noreturn)) static void obey(int orders)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "caller");
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (struct order order;
         write(orders, "", 1) == 1 && read(orders, &order, sizeof(order)) > 0;) {
        move_to(&allowed, order.cpu_choice);
        for (long i = 0; i < order.count; i++)
            syscall(order.number, i); // the argument numbers the calls
    }
    _exit(0);
}

static void wait_until_idle(const struct caller *caller)
{
    char ready;
    assert_int_equal(read(caller->orders, &ready, 1), 1);
}

struct caller caller_start(void)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    struct caller caller = {.pid = fork(), .orders = ends[0]};
    assert_true(caller.pid >= 0);
    if (caller.pid == 0)
        obey(ends[1]);
    close(ends[1]);
    wait_until_idle(&caller);
    return caller;
}

void caller_call(const struct caller *caller, long number, long count, int cpu_choice)
{
    struct order order = {number, count, cpu_choice};
    assert_int_equal(write(caller->orders, &order, sizeof(order)), sizeof(order));
    wait_until_idle(caller);
}

void caller_stop(struct caller *caller)
{
    kill(caller->pid, SIGKILL);
    waitpid(caller->pid, NULL, 0);
    close(caller->orders);
}
