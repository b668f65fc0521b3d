#include "cmd/child.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_NOT_RUN = 127,
    STATUS_FIRST_SIGNAL = 128
};

__attribute__((noreturn)) static void run_when_released(int gate, char *const words[])
{
    char go;
    if (read(gate, &go, sizeof(go)) == sizeof(go)) {
        execvp(words[0], words);
        int failure = errno;
        send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_RUN);
}

struct error *child_fork(struct child *child, char *const words[], const sigset_t *signal_mask,
                         const char *variable, const char *value)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno("cannot start %s", words[0]);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        setenv(variable, value, 1);
        sigprocmask(SIG_SETMASK, signal_mask, NULL);
        run_when_released(ends[1], words);
    }
    struct error *error = pid < 0 ? error_from_errno("cannot start %s", words[0]) : NULL;
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        *child = (struct child){.pid = pid, .name = words[0], .gate = ends[0]};
    return error;
}

struct error *child_release(struct child *child)
{
    int failure = 0;
    if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1)
        return error_from_errno("cannot start %s", child->name);
    if (read(child->gate, &failure, sizeof(failure)) <= 0) // exec has closed the other end
        return NULL;
    child->cannot_run = true;
    errno = failure;
    return error_from_errno("cannot run %s", child->name);
}

bool child_poll(struct child *child)
{
    int status = 0;
    if (!child->has_ended && waitpid(child->pid, &status, WNOHANG) != 0) {
        child->has_ended = true;
        child->status =
            WIFSIGNALED(status) ? STATUS_FIRST_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return child->has_ended;
}

void child_free(struct child *child)
{
    if (!child->pid)
        return;
    close(child->gate);
    if (!child_poll(child)) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    child->pid = 0;
}
