#include "timeline/guests.h"

enum {
    GUEST_KERNEL_LEVEL = 1
};

static bool is_guests_level(const struct guests *guests, int32_t tid, int level, bool may_be_vcpu)
{
    if (level != 0)
        return level == GUEST_KERNEL_LEVEL;
    if (guests->is_running && guests->running_tid == tid)
        return true;
    size_t last = table_get_number(&guests->last_levels, (uint32_t)tid, 0);
    return last ? last - 1 == 0 : may_be_vcpu;
}

bool guests_take_context(struct guests *guests, int32_t tid, int exception_level, bool may_be_vcpu)
{
    guests->is_running = is_guests_level(guests, tid, exception_level, may_be_vcpu);
    guests->running_tid = tid;
    // With no memory to remember it, the thread is judged by its name, as at the start of a job.
    if (guests->is_running &&
        !table_put_number(&guests->last_levels, (uint32_t)tid, 0, (size_t)exception_level + 1))
        table_free(&guests->last_levels);
    return guests->is_running;
}

void guests_free(struct guests *guests)
{
    table_free(&guests->last_levels);
    *guests = (struct guests){0};
}
