#include "cmd/private_folder.h"

#include "base/temp_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

// At file scope, because a signal handler can be given nothing.
static volatile sig_atomic_t sweeper;
static volatile sig_atomic_t lifeline; // the sweeper sets to work when this closes

/** The child's whole life. The ending signals stay blocked in it. */
__attribute__((noreturn)) static void sweep_after_parent(const char *path, int line)
{
    setpgid(0, 0); // out of reach of a SIGKILL to the whole job
    char unused;
    while (read(line, &unused, 1) < 0 && errno == EINTR)
        continue;
    temp_folder_remove(path);
    _exit(EXIT_SUCCESS);
}

/** Safe in a signal handler, and to call twice. */
static void sweep_now(void)
{
    close(lifeline);
    while (waitpid(sweeper, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void end_by_signal(int number)
{
    sweep_now();
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_ending_signals(const sigset_t *ending)
{
    for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
        struct sigaction old;
        if (sigaction(ending_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(ending_signals[i],
                      &(struct sigaction){.sa_handler = end_by_signal, .sa_mask = *ending}, NULL);
    }
}

static bool start_sweeper(const char *path)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        sweep_after_parent(path, ends[0]);
    }
    close(ends[0]);
    if (child < 0) {
        close(ends[1]);
        return false;
    }
    sweeper = child;
    lifeline = ends[1];
    return true;
}

static struct error *make_folder(const char *temp_dir, char **path)
{
    char *made = NULL;
    TRY(temp_folder_new(temp_dir, &made));
    if (start_sweeper(made)) {
        *path = made;
        return NULL;
    }
    struct error *error = error_from_errno("cannot start a process to remove %s afterwards", made);
    rmdir(made);
    free(made);
    return error;
}

struct error *private_folder_new(const char *temp_dir, char **path)
{
    sigset_t ending;
    sigset_t usual;
    sigemptyset(&ending);
    for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
        sigaddset(&ending, ending_signals[i]);
    sigprocmask(SIG_BLOCK, &ending, &usual);
    struct error *error = make_folder(temp_dir, path);
    if (!error)
        catch_ending_signals(&ending);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return error;
}

void private_folder_remove(char *path)
{
    if (!path)
        return;
    sweep_now();
    temp_folder_remove(path); // in case the sweeper was killed
    free(path);
}
