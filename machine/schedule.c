#include "machine/schedule.h"

static turn_list *turns_of(const struct schedule *schedule, int32_t cpu)
{
    size_t number = table_get_number(&schedule->by_cpu, (uint32_t)cpu, 0);
    return number ? &schedule->cpus.items[number - 1] : NULL;
}

struct error *schedule_add(struct schedule *schedule, int32_t cpu, uint64_t time, int32_t tid)
{
    turn_list *turns = turns_of(schedule, cpu);
    if (!turns) {
        TRY_ALLOC(VEC_PUSH(&schedule->cpus, (turn_list){0}) &&
                  table_put_number(&schedule->by_cpu, (uint32_t)cpu, 0, schedule->cpus.count));
        turns = VEC_LAST(&schedule->cpus);
    }
    if (turns->count == 0 || VEC_LAST(turns)->tid != tid)
        TRY_ALLOC(VEC_PUSH(turns, (struct turn){time, tid}));
    return NULL;
}

int32_t schedule_find(const struct schedule *schedule, int32_t cpu, uint64_t earliest,
                      uint64_t latest, bool counts_idle, bool *is_contested)
{
    *is_contested = false;
    const turn_list *turns = turns_of(schedule, cpu);
    if (!turns)
        return NO_THREAD;
    size_t begun = VEC_COUNT_UP_TO(turns, time, earliest);
    int32_t found = NO_THREAD;
    for (size_t at = begun ? begun - 1 : 0; at < turns->count && turns->items[at].time <= latest;
         at++) {
        int32_t tid = turns->items[at].tid;
        if (tid == NO_THREAD || tid == found || (tid == 0 && !counts_idle))
            continue;
        *is_contested = found != NO_THREAD;
        if (*is_contested)
            return NO_THREAD;
        found = tid;
    }
    return found;
}

bool schedule_has(const struct schedule *schedule, int32_t tid)
{
    VEC_FOR (turns, &schedule->cpus) {
        VEC_FOR (turn, turns) {
            if (turn->tid == tid)
                return true;
        }
    }
    return false;
}

bool schedule_may_run(const struct schedule *schedule, int32_t cpu, uint64_t earliest,
                      uint64_t latest, int32_t tid)
{
    const turn_list *turns = turns_of(schedule, cpu);
    size_t begun = turns ? VEC_COUNT_UP_TO(turns, time, earliest) : 0;
    // A thread runs a little beyond the records at both ends of its turn, so the neighbours count.
    if (begun < 2 || turns->items[turns->count - 1].time <= latest)
        return true;
    size_t at = begun - 2;
    for (; turns->items[at].time <= latest; at++) {
        if (turns->items[at].tid == tid)
            return true;
    }
    return turns->items[at].tid == tid;
}

void schedule_free(struct schedule *schedule)
{
    VEC_FOR (turns, &schedule->cpus)
        VEC_FREE(turns);
    VEC_FREE(&schedule->cpus);
    table_free(&schedule->by_cpu);
}
