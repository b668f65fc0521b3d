// `guest` on the running machine. The next thread of a chain is not known until it has been woken,
// so the wake-ups of every task are read; but no other event than the goal, and nothing is saved.
#include "base/monotonic.h"
#include "cmd/guest.h"
#include "cmd/live_run.h"
#include "live/vsock_knock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_SECONDS = 10,
    DEFAULT_DRAIN_PERIOD_MS = 10, // the goal's thread should still be there for /proc to name
};

/** A command may end before the guest has seen what it sent. */
#define WAIT_AFTER_COMMAND_NS (NS_PER_SECOND / 2)

struct watch {
    struct session *session;
    const struct guest_settings *settings;
    struct guest_findings *findings;
    struct live_run run;
    struct consumer *consumer;
    uint64_t deadline_ns;
    bool has_timed_out;
};

static uint64_t timeout_seconds(const struct guest_settings *settings)
{
    return settings->timeout_seconds ? settings->timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
}

static struct error *take_event(void *context, const struct event *event)
{
    struct watch *watch = context;
    if (event->kind != EVENT_RECORDED) // losses are told at the end
        return NULL;
    TRY(guest_search_take(&watch->findings->search, event));
    watch->run.is_done |= watch->findings->search.answer != NULL;
    return vcpus_take(&watch->findings->vcpus, event);
}

static struct error *take_task_change(void *context, const struct task_change *change)
{
    struct watch *watch = context;
    if (change->kind != TASK_FORKED)
        return NULL;
    return guest_search_take_fork(&watch->findings->search, change->time, &change->parent,
                                  change->task.tid);
}

static struct error *check_deadline(void *context)
{
    struct watch *watch = context;
    uint64_t now = monotonic_ns();
    bool command_has_ended = watch->run.child.has_ended;
    if (command_has_ended)
        watch->deadline_ns = min_u64(watch->deadline_ns, now + WAIT_AFTER_COMMAND_NS);
    if (now >= watch->deadline_ns && !watch->run.is_done) {
        watch->has_timed_out = !command_has_ended;
        watch->run.is_done = true;
    }
    return NULL;
}

/** The search ignores these anyway, so a kernel that refuses the filter only costs time. */
static void leave_out_interrupts(struct controller *controller)
{
    char filter[32];
    snprintf(filter, sizeof(filter), "!(common_flags & %d)", INTERRUPT_FLAGS);
    error_free(controller_set(controller, "events/sched/sched_waking/filter", filter));
}

static struct error *subscribe(struct watch *watch)
{
    struct controller *controller = watch->run.controller;
    if (!watch->settings->until && !controller_has_event(controller, GUEST_EXIT_EVENT))
        return error_new(ERROR_UNSUPPORTED, "this kernel has no " GUEST_EXIT_EVENT
                                            "; run on the host of the guests, with KVM loaded");
    leave_out_interrupts(controller);
    const char *const events[] = {WAKING_EVENT, guest_goal(watch->settings)};
    unsigned period_ms = watch->session->options.live.drain_period_ms;
    struct consumer_options options = {
        .events = events,
        .event_count = ARRAY_SIZE(events),
        .drain_period_ms = period_ms ? period_ms : DEFAULT_DRAIN_PERIOD_MS,
        .on_event = take_event,
        .on_task_change = take_task_change,
        .on_drained = check_deadline,
        .context = watch,
    };
    return controller_subscribe(controller, &options, &watch->consumer);
}

static struct error *follow_chain(struct watch *watch, int32_t from)
{
    struct tracepoint_formats *formats = consumer_formats(watch->consumer);
    struct guest_question question = {from, guest_goal(watch->settings), gettid()};
    TRY(guest_search_init(&watch->findings->search, &question, formats));
    vcpus_init(&watch->findings->vcpus, formats);
    watch->deadline_ns = monotonic_ns() + timeout_seconds(watch->settings) * NS_PER_SECOND;
    watch->run.outlasts_command = true;
    return live_run_trace(&watch->run);
}

static struct error *follow_knock(struct watch *watch)
{
    struct vsock_knock knock = {.cid = (uint32_t)watch->settings->cid,
                                .port = (uint32_t)watch->settings->port};
    TRY(vsock_knock(&knock));
    struct error *error = follow_chain(watch, knock.tid);
    close(knock.socket);
    return error;
}

/** With -p, the process in which the chain starts is traced as well. */
static struct error *find_start(struct watch *watch, int32_t *from)
{
    struct proc_task task = {.pid = watch->run.child.pid};
    *from = task.pid ? task.pid : (int32_t)watch->settings->from;
    if (!task.pid && !proc_read_task(*from, &task))
        return error_new(ERROR_USAGE, "--from: there is no thread %" PRId32, *from);
    return controller_follow(watch->run.controller, task.pid);
}

static struct error *tell(struct watch *watch, const char *leader_comm)
{
    struct guest_findings *findings = watch->findings;
    TRY(guest_tell(watch->session, watch->settings,
                   &(struct guest_answer){&findings->search, &findings->vcpus, leader_comm, true}));
    note_list notes = {0};
    if (!findings->search.answer && watch->has_timed_out)
        notes_add(&notes, "gave up after %" PRIu64 " s; --timeout sets how long to wait",
                  timeout_seconds(watch->settings));
    else if (!findings->search.answer && watch->run.child.has_ended && watch->run.child.status)
        notes_add(&notes, "%s ended with status %d", watch->run.child.name,
                  watch->run.child.status);
    terminal_say_all(NULL, &notes);
    return NULL;
}

static struct error *run_watch(struct watch *watch)
{
    struct live_options *live = &watch->session->options.live;
    live->controller.is_system_wide |= live->pid_count == 0;
    TRY(live_run_open(&watch->run, watch->session));
    int32_t from = 0;
    if (!watch->settings->cid)
        TRY(find_start(watch, &from));
    TRY(subscribe(watch));
    TRY(watch->settings->cid ? follow_knock(watch) : follow_chain(watch, from));

    struct proc_task leader;
    const struct guest_search *search = &watch->findings->search;
    bool has_leader = search->answer && proc_read_task(search->answer_task.pid, &leader);
    TRY(live_run_close(&watch->run)); // first, since it passes the command's status on
    return tell(watch, has_leader ? leader.comm : NULL);
}

struct error *guest_search_live(struct session *session, const struct guest_settings *settings,
                                struct guest_findings *findings)
{
    struct watch watch = {.session = session, .settings = settings, .findings = findings};
    struct error *error = run_watch(&watch);
    live_run_free(&watch.run);
    return error;
}
