// Which thread was on which CPU when, for trace that does not say so itself.
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

enum {
    NO_THREAD = -1
};

struct turn {
    uint64_t time; // of its start
    int32_t tid;
};

typedef VEC(struct turn) turn_list;

/** A zeroed one is empty. */
struct schedule {
    VEC(turn_list) cpus;
    struct table by_cpu; // index + 1
};

/** From @time on, @cpu runs @tid, which may be NO_THREAD. Calls come in time order. */
MUST_CHECK struct error *schedule_add(struct schedule *schedule, int32_t cpu, uint64_t time,
                                      int32_t tid);

/**
 * The only thread that was on @cpu from @earliest to @latest, or NO_THREAD. @is_contested tells
 * several from none. The idle thread counts only with @counts_idle.
 */
int32_t schedule_find(const struct schedule *schedule, int32_t cpu, uint64_t earliest,
                      uint64_t latest, bool counts_idle, bool *is_contested);

bool schedule_has(const struct schedule *schedule, int32_t tid);

/** False only if other threads are known to have had @cpu from @earliest to @latest. */
bool schedule_may_run(const struct schedule *schedule, int32_t cpu, uint64_t earliest,
                      uint64_t latest, int32_t tid);

void schedule_free(struct schedule *schedule);
