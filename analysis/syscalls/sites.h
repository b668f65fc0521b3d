// Where each system call was made, by the instruction trace: the user stack at its SVC, and the
// user instructions since the SVC before. Needs the trace and the tracepoints on one clock.
#pragma once

#include "analysis/stacks/stacks.h"

struct site_frame {
    const struct function *function;
    const struct map *map; // may be NULL
    uint64_t address;      // where it goes on
};

struct call_site {
    VEC(struct site_frame) frames; // innermost first; none if a gap hides them
    uint64_t instructions;
    bool is_lower_bound; // trace began, or had a gap, since the call before
};

/** A zeroed one is ready. */
struct call_sites {
    struct stacks stacks;
    VEC(struct thread_sites *) threads;
    struct table by_task;
};

/** Takes each event of an ordered timeline. */
MUST_CHECK struct error *call_sites_take(struct call_sites *sites, const struct event *event);

/** @task enters a call, which takes the site of its last SVC unless the thread has run since. */
void call_sites_claim(struct call_sites *sites, const struct task *task);

/** @task is back from a call, so an SVC before now is not that of its next. */
void call_sites_leave(struct call_sites *sites, const struct task *task);

/** The site of the call that @task entered last, or NULL if the trace does not show it. */
const struct call_site *call_sites_find(const struct call_sites *sites, const struct task *task);

void call_sites_free(struct call_sites *sites);
