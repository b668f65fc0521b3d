// Counts and times of system calls, for each thread. A zeroed summary is empty.
#pragma once

#include "analysis/syscalls/call.h"

struct call_totals {
    const char *name;
    uint64_t calls;  // entries
    uint64_t errors; // exits
    uint64_t timed;  // calls with both
    uint64_t total_ns;
    uint64_t min_ns;
    uint64_t max_ns;
    double mean_ns;
    double squared_deviations;
};

struct thread_totals {
    struct task task; // with its latest name
    uint64_t calls;
    VEC(struct call_totals *) rows;
};

struct call_summary {
    VEC(struct thread_totals *) threads;
    struct table threads_by_id;
    struct table rows_by_name;
    struct arena storage;
};

/** Adds a call that has ended. Its name must outlive the summary. */
MUST_CHECK struct error *call_summary_add(struct call_summary *summary, const struct call *call);

/** Threads by TID; calls by their total time, then by their count. */
void call_summary_sort(struct call_summary *summary);

/** The sample standard deviation. */
double call_totals_deviation_ns(const struct call_totals *totals);

void call_summary_free(struct call_summary *summary);
