#include "analysis/syscalls/sites.h"

struct thread_sites {
    uint64_t instructions; // since the last SVC
    bool saw_all;          // of those
    struct call_site latest;
    bool is_at_latest; // no user code has run since, and no call has claimed it
    struct call_site claimed;
    bool has_claimed;
};

static struct thread_sites *find_thread(const struct call_sites *sites, const struct task *task)
{
    return table_get(&sites->by_task, table_key_pair(task->pid, task->tid), 0);
}

static struct error *thread_for(struct call_sites *sites, const struct task *task,
                                struct thread_sites **out)
{
    *out = find_thread(sites, task);
    if (*out)
        return NULL;
    TRY_ALLOC(VEC_RESERVE(&sites->threads, 1) && (*out = calloc(1, sizeof(**out))));
    sites->threads.items[sites->threads.count++] = *out;
    TRY_ALLOC(table_put(&sites->by_task, table_key_pair(task->pid, task->tid), 0, *out));
    return NULL;
}

static struct error *take_system_call(struct call_sites *sites, struct thread_sites *thread,
                                      const struct event *event)
{
    // Only up to the exception, so that the kernel's frame is not on the stack yet.
    struct thread_stack *stack = NULL;
    TRY(stacks_take_part(&sites->stacks, event, 0, &stack));
    struct call_site *site = &thread->latest;
    site->frames.count = 0;
    struct site_frame place = {.map = event->map, .address = event->address};
    for (size_t depth = stack->frames.count; depth > 0; depth--) {
        const struct frame *frame = &stack->frames.items[depth - 1];
        place.function = frame->function;
        TRY_ALLOC(VEC_PUSH(&site->frames, place));
        place = (struct site_frame){.map = frame->caller_map, .address = frame->return_address};
    }
    site->instructions = thread->instructions;
    site->is_lower_bound = !thread->saw_all;
    thread->instructions = 0;
    thread->saw_all = thread->is_at_latest = true;
    return NULL;
}

struct error *call_sites_take(struct call_sites *sites, const struct event *event)
{
    if (event_is_from_record(event))
        return NULL;
    struct thread_sites *thread = NULL;
    TRY(thread_for(sites, &event->task, &thread));
    bool is_user = event->privilege == PRIVILEGE_USER;
    if (event->kind == EVENT_GAP) {
        thread->saw_all = thread->is_at_latest = false;
    } else if (event->kind == EVENT_RANGES && is_user) {
        thread->instructions += event->instructions;
        thread->is_at_latest = false;
    } else if (event->kind == EVENT_EXCEPTION && event->detail == EXCEPTION_SYSTEM_CALL &&
               is_user) {
        TRY(take_system_call(sites, thread, event));
    }
    return stacks_take(&sites->stacks, event);
}

void call_sites_claim(struct call_sites *sites, const struct task *task)
{
    struct thread_sites *thread = find_thread(sites, task);
    if (!thread)
        return;
    struct call_site spare = thread->claimed;
    thread->claimed = thread->latest;
    thread->latest = spare;
    thread->has_claimed = thread->is_at_latest;
    thread->is_at_latest = false;
}

void call_sites_leave(struct call_sites *sites, const struct task *task)
{
    struct thread_sites *thread = find_thread(sites, task);
    if (thread)
        thread->is_at_latest = false;
}

const struct call_site *call_sites_find(const struct call_sites *sites, const struct task *task)
{
    const struct thread_sites *thread = find_thread(sites, task);
    return thread && thread->has_claimed ? &thread->claimed : NULL;
}

void call_sites_free(struct call_sites *sites)
{
    VEC_FOR (thread, &sites->threads) {
        VEC_FREE(&(*thread)->latest.frames);
        VEC_FREE(&(*thread)->claimed.frames);
        free(*thread);
    }
    VEC_FREE(&sites->threads);
    table_free(&sites->by_task);
    stacks_free(&sites->stacks);
}
