#include "analysis/syscalls/summary.h"

#include <math.h>

static struct thread_totals *thread_for(struct call_summary *summary, const struct task *task)
{
    uint64_t key = table_key_pair(task->pid, task->tid);
    struct thread_totals *thread = table_get(&summary->threads_by_id, key, 0);
    if (thread)
        return thread;
    thread = arena_alloc(&summary->storage, sizeof(*thread));
    bool is_kept = thread && VEC_PUSH(&summary->threads, thread) &&
                   table_put(&summary->threads_by_id, key, 0, thread);
    return is_kept ? thread : NULL;
}

/** The ABIs share their names, so a thread that changes its ABI keeps its rows. */
static struct call_totals *row_for(struct call_summary *summary, struct thread_totals *thread,
                                   const char *name)
{
    struct call_totals *row = table_get(&summary->rows_by_name, (uintptr_t)thread, (uintptr_t)name);
    if (row)
        return row;
    row = arena_alloc(&summary->storage, sizeof(*row));
    if (!row || !VEC_PUSH(&thread->rows, row) ||
        !table_put(&summary->rows_by_name, (uintptr_t)thread, (uintptr_t)name, row))
        return NULL;
    row->name = name;
    return row;
}

/** By Welford's method, which loses no precision to long calls. */
static void add_duration(struct call_totals *row, uint64_t duration_ns)
{
    row->min_ns = row->timed ? min_u64(row->min_ns, duration_ns) : duration_ns;
    row->max_ns = max_u64(row->max_ns, duration_ns);
    row->total_ns = add_saturating(row->total_ns, duration_ns);
    double step = (double)duration_ns - row->mean_ns;
    row->mean_ns += step / (double)++row->timed;
    row->squared_deviations += step * ((double)duration_ns - row->mean_ns);
}

struct error *call_summary_add(struct call_summary *summary, const struct call *call)
{
    if (!call->has_entry && !call_has_failed(call))
        return NULL;
    struct thread_totals *thread = thread_for(summary, &call->task);
    struct call_totals *row = thread ? row_for(summary, thread, call->syscall->name) : NULL;
    TRY_ALLOC(row);
    thread->task = call->task;
    thread->calls += call->has_entry;
    row->calls += call->has_entry;
    row->errors += call_has_failed(call);
    if (call_has_duration(call))
        add_duration(row, call_duration(call));
    return NULL;
}

static int compare_threads(const void *a, const void *b)
{
    const struct task *first = &(*(struct thread_totals *const *)a)->task;
    const struct task *second = &(*(struct thread_totals *const *)b)->task;
    return compare_u64(table_key_pair(first->tid, first->pid),
                       table_key_pair(second->tid, second->pid));
}

static int compare_rows(const void *a, const void *b)
{
    const struct call_totals *first = *(struct call_totals *const *)a;
    const struct call_totals *second = *(struct call_totals *const *)b;
    int order = compare_u64(second->total_ns, first->total_ns);
    if (!order)
        order = compare_u64(second->calls, first->calls);
    return order ? order : strcmp(first->name, second->name);
}

void call_summary_sort(struct call_summary *summary)
{
    VEC_SORT(&summary->threads, compare_threads);
    VEC_FOR (thread, &summary->threads)
        VEC_SORT(&(*thread)->rows, compare_rows);
}

double call_totals_deviation_ns(const struct call_totals *totals)
{
    return totals->timed > 1 ? sqrt(totals->squared_deviations / (double)(totals->timed - 1)) : 0;
}

void call_summary_free(struct call_summary *summary)
{
    VEC_FOR (thread, &summary->threads)
        VEC_FREE(&(*thread)->rows);
    VEC_FREE(&summary->threads);
    table_free(&summary->threads_by_id);
    table_free(&summary->rows_by_name);
    arena_free(&summary->storage);
}
