#include "analysis/syscalls/tracker.h"

#include "analysis/syscalls/catalogue.h"
#include "analysis/syscalls/payloads.h"
#include "analysis/syscalls/tasks.h"

struct tracker {
    struct tracker_options options;
    bool is_filtered;
    struct payload_reader payloads;
    struct syscall_catalogue catalogue;
    struct calling_tasks tasks;
    struct thread_queue waiting; // wanted calls that have not been announced, oldest first
    uint64_t now;
};

struct error *tracker_new(const struct tracker_options *options, struct tracker **out)
{
    struct tracker *tracker = calloc(1, sizeof(*tracker));
    TRY_ALLOC(tracker);
    tracker->options = *options;
    tracker->is_filtered = !filter_is_empty(options->filter);
    tracker->payloads.formats = options->formats;
    tracker->catalogue.choice = options->choice;
    calling_tasks_init(&tracker->tasks);
    TAILQ_INIT(&tracker->waiting);
    *out = tracker;
    return NULL;
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    calling_tasks_free(&tracker->tasks);
    syscall_catalogue_free(&tracker->catalogue);
    payload_reader_free(&tracker->payloads);
    free(tracker);
}

bool tracker_passes(const struct tracker *tracker, const struct event *event)
{
    const struct filter *filter = tracker->options.filter;
    if (!tracker->is_filtered)
        return true;
    size_t begun = VEC_COUNT_UP_TO(&filter->times, first, event->time);
    bool is_in_time =
        begun ? event->time <= filter->times.items[begun - 1].last : !filter->times.count;
    return is_in_time && filter_passes_task(filter, event);
}

static void stop_waiting(struct tracker *tracker, struct calling_thread *thread)
{
    if (thread->is_waiting)
        TAILQ_REMOVE(&tracker->waiting, thread, waiting_link);
    thread->is_waiting = false;
}

const struct call *tracker_announce(struct tracker *tracker, uint64_t time)
{
    struct calling_thread *thread = TAILQ_FIRST(&tracker->waiting);
    if (!thread || thread->call.entry_time > time)
        return NULL;
    stop_waiting(tracker, thread);
    thread->call.is_announced = true;
    return &thread->call;
}

/** @thread may be NULL, or between calls. */
static struct error *end_call(struct tracker *tracker, struct calling_thread *thread)
{
    if (!thread || !thread->is_in_call)
        return NULL;
    thread->is_in_call = false;
    thread->call.exit_time = tracker->now;
    stop_waiting(tracker, thread);
    const struct call_listener *listener = &tracker->options.listener;
    return listener->on_end(listener->context, &thread->call);
}

struct error *tracker_take_thread_end(struct tracker *tracker, int32_t tid)
{
    TRY(end_call(tracker, calling_tasks_find(&tracker->tasks, tid)));
    calling_tasks_release(&tracker->tasks, tid);
    return NULL;
}

struct error *tracker_finish(struct tracker *tracker)
{
    // Those not yet announced come first, in the order of their entries.
    while (!TAILQ_EMPTY(&tracker->waiting))
        TRY(end_call(tracker, TAILQ_FIRST(&tracker->waiting)));
    struct calling_thread *thread;
    TAILQ_FOREACH(thread, &tracker->tasks.threads, link)
    {
        TRY(end_call(tracker, thread));
        thread->exit_sources = 0;
        thread->interruption.syscall = NULL;
    }
    return NULL;
}

struct error *tracker_take_loss(struct tracker *tracker)
{
    struct calling_process *process;
    LIST_FOREACH(process, &tracker->tasks.processes, link)
    {
        descriptors_free(&process->descriptors);
        process->program.was_sought = false;
    }
    return tracker_finish(tracker);
}

struct error *tracker_take_fork(struct tracker *tracker, int32_t parent_pid, int32_t child)
{
    if (child == parent_pid)
        return NULL;
    const struct calling_process *parent = calling_tasks_process(&tracker->tasks, parent_pid);
    struct calling_process *process = calling_tasks_process(&tracker->tasks, child);
    TRY_ALLOC(parent && process);
    process->program = parent->program;
    process->has_lost_leader = false;
    return descriptors_inherit(&process->descriptors, &parent->descriptors);
}

struct error *tracker_name_descriptor(struct tracker *tracker, int32_t pid, uint32_t number,
                                      const char *name, bool closes_on_exec)
{
    struct calling_process *process = calling_tasks_process(&tracker->tasks, pid);
    TRY_ALLOC(process);
    return descriptors_name(&process->descriptors, number, name, closes_on_exec);
}

static int32_t pid_of(const struct event *event)
{
    return event->task.pid > 0 ? event->task.pid : event->task.tid;
}

/** Ends the thread that had the TID of @event before, if that was another process's. */
static struct error *end_namesake(struct tracker *tracker, const struct event *event)
{
    const struct calling_thread *thread = calling_tasks_find(&tracker->tasks, event->task.tid);
    bool is_other = thread && thread->process->pid != pid_of(event);
    return is_other ? tracker_take_thread_end(tracker, event->task.tid) : NULL;
}

/** NULL if there is no memory. */
static struct calling_thread *thread_of(struct tracker *tracker, const struct event *event)
{
    struct calling_thread *thread = calling_tasks_find(&tracker->tasks, event->task.tid);
    if (unlikely(!thread))
        thread =
            calling_tasks_add(&tracker->tasks, (struct task_id){pid_of(event), event->task.tid});
    if (thread && unlikely(!thread->process->program.was_sought))
        process_abi_seek(&thread->process->program, tracker->options.abi,
                         &tracker->options.programs, event);
    return thread;
}

static struct error *begin_call(struct tracker *tracker, struct calling_thread *thread,
                                const struct event *event, int64_t number)
{
    TRY(end_call(tracker, thread));
    struct call *call = &thread->call;
    TRY_ALLOC(call->syscall =
                  syscall_catalogue_get(&tracker->catalogue, thread->process->program.abi, number));
    call->task = event->task;
    call->has_entry = call->has_exit = call->is_restart = call->is_announced = false;
    call->has_late_detail = false;
    call->is_wanted = call->syscall->is_selected && tracker_passes(tracker, event);
    call->entry_time = tracker->now;
    call->declared = NULL;
    call->chain.count = 0;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        call->details[i].count = 0;
    thread->is_in_call = true;
    thread->entry_sources = thread->exit_sources = 0;
    return NULL;
}

static struct error *ask_for_details(struct tracker *tracker, struct call *call)
{
    const struct program_source *programs = &tracker->options.programs;
    return programs->add_details ? programs->add_details(programs->context, call, tracker->now)
                                 : NULL;
}

static struct error *add_report(struct calling_thread *thread, const struct event *event,
                                const struct syscall_payload *payload)
{
    struct call *call = &thread->call;
    struct cursor chain = event->recorded->fields.callchain;
    thread->entry_sources |= payload->source;
    if (payload->declared)
        call->declared = payload->declared;
    if (chain.left && !call->chain.count)
        TRY_ALLOC(byte_vec_append(&call->chain, chain.at, chain.left));
    return payload_add_details(payload, call);
}

static struct error *take_entry(struct tracker *tracker, const struct event *event,
                                const struct syscall_payload *payload)
{
    TRY(end_namesake(tracker, event));
    struct calling_thread *thread = thread_of(tracker, event);
    TRY_ALLOC(thread);
    struct call *call = &thread->call;
    // A call that never returns has ended already when its second report comes.
    bool is_open =
        thread->entry_sources && (thread->is_in_call || call->syscall->role == ROLE_EXITS);
    if (is_open && !(thread->entry_sources & payload->source) &&
        call->syscall->number == payload->number)
        return add_report(thread, event, payload);

    TRY(begin_call(tracker, thread, event, payload->number));
    call->has_entry = true;
    syscall_gather_arguments(call->syscall, payload->registers, call->arguments);
    call->is_restart = interruption_take_entry(&thread->interruption, call);
    TRY(ask_for_details(tracker, call));
    TRY(add_report(thread, event, payload));
    TRY(descriptors_take_entry(&thread->process->descriptors, call));
    const struct call_listener *listener = &tracker->options.listener;
    TRY(listener->on_entry(listener->context, call));
    if (call->syscall->role == ROLE_EXITS)
        return end_call(tracker, thread);
    thread->is_waiting = call->is_wanted;
    if (thread->is_waiting)
        TAILQ_INSERT_TAIL(&tracker->waiting, thread, waiting_link);
    return NULL;
}

static bool is_in_exec(const struct calling_thread *thread)
{
    return thread->is_in_call && thread->call.syscall->role == ROLE_EXECS;
}

/** The return from a signal handler exits as number -1, and so may an exec. */
static bool exit_fits(const struct calling_thread *thread, int64_t number)
{
    if (!thread->is_in_call)
        return false;
    const struct syscall *syscall = thread->call.syscall;
    if (likely(syscall->number == number) || number == -1)
        return true;
    return is_in_exec(thread) && exec_may_exit_as(syscall->abi, number);
}

/** A thread that does an exec comes back with its leader's TID. */
static struct error *replace_leader(struct tracker *tracker, struct calling_thread **leader,
                                    int64_t number)
{
    struct calling_thread *thread;
    TAILQ_FOREACH(thread, &tracker->tasks.threads, link)
    {
        if (thread->process == (*leader)->process && is_in_exec(thread) &&
            exit_fits(thread, number))
            break;
    }
    if (!thread)
        return NULL;
    TRY(tracker_take_thread_end(tracker, (*leader)->tid));
    TRY_ALLOC(calling_tasks_make_leader(&tracker->tasks, thread));
    *leader = thread;
    return NULL;
}

static struct error *take_exit(struct tracker *tracker, const struct event *event,
                               const struct syscall_payload *payload)
{
    TRY(end_namesake(tracker, event));
    struct calling_thread *thread = thread_of(tracker, event);
    TRY_ALLOC(thread);
    if (thread->exit_sources && !(thread->exit_sources & payload->source) &&
        thread->exit_number == payload->number) {
        thread->exit_sources |= payload->source;
        return NULL;
    }
    if (!exit_fits(thread, payload->number) && thread->tid == thread->process->pid &&
        thread->process->thread_count > 1)
        TRY(replace_leader(tracker, &thread, payload->number));
    if (!exit_fits(thread, payload->number))
        TRY(begin_call(tracker, thread, event, payload->number));

    struct call *call = &thread->call;
    call->has_exit = true;
    call->result = abi_is_32_bit(call->syscall->abi) ? (int32_t)payload->result : payload->result;
    thread->exit_sources = payload->source;
    thread->exit_number = payload->number;
    if (call->has_entry)
        TRY(ask_for_details(tracker, call));
    interruption_take_exit(&thread->interruption, call);
    if (call->syscall->role == ROLE_EXECS && call->result == 0)
        process_abi_take_exec(&thread->process->program, tracker->options.abi,
                              &tracker->options.programs, event, call, payload->number);
    if (!tracker->options.lacks_closes)
        TRY(descriptors_take_exit(&thread->process->descriptors, call));
    return end_call(tracker, thread);
}

struct error *tracker_take(struct tracker *tracker, const struct event *event)
{
    tracker->now = max_u64(tracker->now, event->time);
    struct syscall_payload payload;
    TRY(payload_read(&tracker->payloads, event->recorded, &payload));
    if (payload.kind == PAYLOAD_ENTRY)
        return take_entry(tracker, event, &payload);
    if (payload.kind == PAYLOAD_EXIT)
        return take_exit(tracker, event, &payload);

    struct calling_thread *thread = calling_tasks_find(&tracker->tasks, event->task.tid);
    if (payload.kind == PAYLOAD_FILE_NAME && thread && thread->is_in_call)
        return payload_add_details(&payload, &thread->call);
    if (payload.kind == PAYLOAD_NEW_TASK)
        TRY(tracker_take_fork(tracker, pid_of(event), payload.child));
    if (payload.kind == PAYLOAD_TASK_END)
        TRY(tracker_take_thread_end(tracker, event->task.tid));
    const struct call_listener *listener = &tracker->options.listener;
    return tracker_passes(tracker, event)
               ? listener->on_other(listener->context, event, payload.kind == PAYLOAD_MALFORMED)
               : NULL;
}
