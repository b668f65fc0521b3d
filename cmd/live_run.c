#include "cmd/live_run.h"

#include "base/text.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    PROCESS_CHECK_MS = 100, // we get no signal when a process of -p ends
    CHILD_GRACE_MS = 5000,
};

bool live_run_is_asked_for(const struct session *session)
{
    const struct live_options *options = &session->options.live;
    return session->operands.count || options->pid_count || options->controller.is_system_wide ||
           options->controller.cgroup;
}

/** No signal may end us while the instance exists, not even that of a closed pipe or a full file.
 */
static struct error *catch_signals(struct live_run *run, sigset_t *original_mask)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGCHLD, SIGPIPE, SIGXFSZ};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        sigaddset(&caught, numbers[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as by nohup
        sigaddset(&caught, SIGHUP);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, the command's status would be lost
    sigprocmask(SIG_BLOCK, &caught, original_mask);
    run->signals = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
    return run->signals < 0 ? error_from_errno("cannot catch signals") : NULL;
}

static struct error *fork_command(struct live_run *run, const sigset_t *signal_mask)
{
    struct session *session = run->session;
    TRY_ALLOC(VEC_RESERVE(&session->operands, 1));
    session->operands.items[session->operands.count] = NULL;
    return child_fork(&run->child, (char *const *)session->operands.items, signal_mask,
                      MARKER_VARIABLE, controller_marker_path(run->controller));
}

struct error *live_run_open(struct live_run *run, struct session *session)
{
    *run = (struct live_run){.session = session, .signals = -1};
    const struct live_options *options = &session->options.live;
    if (!live_run_is_asked_for(session))
        return error_new(ERROR_USAGE, "say what to trace: -- COMMAND, -p PID, -G CGROUP or -a");
    if (options->pid_count && options->controller.is_system_wide)
        return error_new(ERROR_USAGE, "-a traces every process, so it does not go with -p");
    struct controller_options wanted = options->controller;
    wanted.is_system_wide |= wanted.cgroup && !options->pid_count;

    sigset_t original_mask;
    TRY(catch_signals(run, &original_mask));
    TRY(controller_new(&wanted, &run->controller));
    for (size_t i = 0; i < options->pid_count; i++)
        TRY(controller_follow(run->controller, options->pids[i]));
    if (!session->operands.count)
        return NULL;
    TRY(fork_command(run, &original_mask));
    return options->pid_count ? NULL : controller_follow(run->controller, run->child.pid);
}

/** Returns whether one of them asks for a flush. */
static bool take_signals(struct live_run *run)
{
    bool wants_flush = false;
    for (struct signalfd_siginfo info; read(run->signals, &info, sizeof(info)) == sizeof(info);) {
        if (info.ssi_signo == SIGUSR1) {
            wants_flush = true;
        } else if (info.ssi_signo != SIGCHLD) {
            run->was_interrupted = true;
            run->child_was_interrupted |= info.ssi_code == SI_KERNEL;
        }
    }
    return wants_flush;
}

static bool target_has_ended(struct live_run *run)
{
    if (run->child.pid)
        return child_poll(&run->child) && !run->outlasts_command;
    const struct live_options *options = &run->session->options.live;
    for (size_t i = 0; i < options->pid_count; i++)
        if (!proc_has_ended(options->pids[i]))
            return false;
    return options->pid_count > 0;
}

struct error *live_run_trace(struct live_run *run)
{
    if (run->child.pid)
        TRY(child_release(&run->child));
    int timeout_ms = run->session->options.live.pid_count ? PROCESS_CHECK_MS : -1;
    while (!run->is_done && !run->was_interrupted && !target_has_ended(run)) {
        TRY(controller_step(run->controller, run->signals, timeout_ms));
        if (!take_signals(run))
            continue;
        TRY(controller_flush(run->controller));
        if (run->on_flushed)
            TRY(run->on_flushed(run->context));
    }
    return controller_stop(run->controller);
}

/** Gives the command time to tidy up. What is left then is for child_free(). */
static void end_command(struct live_run *run)
{
    if (!run->child.pid || child_poll(&run->child))
        return;
    if (!run->child_was_interrupted)
        kill(run->child.pid, SIGTERM);
    run->was_interrupted = false; // another interruption ends the wait
    struct pollfd wait = {.fd = run->signals, .events = POLLIN};
    while (!run->was_interrupted && !child_poll(&run->child) && poll(&wait, 1, CHILD_GRACE_MS) > 0)
        take_signals(run);
}

static struct error *warn_of_losses(const struct live_run *run)
{
    uint64_t events = 0;
    uint64_t task_changes = 0;
    for (size_t i = 0; i < controller_cpu_count(run->controller); i++) {
        struct cpu_totals totals;
        TRY(controller_totals(run->controller, i, &totals));
        events += totals.overruns + totals.drops;
        task_changes += totals.lost_task_changes;
    }
    note_list notes = {0};
    if (events)
        notes_add(&notes, "lost %s event%s; try a larger --buffer-size, or fewer events",
                  GROUPED(events), plural_s(events));
    if (task_changes)
        notes_add(&notes, "lost %s forks, renames or exits, so some names may be missing or old",
                  GROUPED(task_changes));
    terminal_say_all("warning", &notes);
    return NULL;
}

struct error *live_run_close(struct live_run *run)
{
    if (run->child.has_ended && !run->was_interrupted && run->session->status == STATUS_DONE)
        run->session->status = (enum exit_status)run->child.status;
    end_command(run);
    return run->session->options.is_quiet ? NULL : warn_of_losses(run);
}

void live_run_free(struct live_run *run)
{
    if (!run->session)
        return;
    end_command(run);
    child_free(&run->child);
    controller_free(run->controller);
    if (run->signals >= 0)
        close(run->signals);
    run->session = NULL;
}
