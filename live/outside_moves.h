// A move to another cgroup is an event of the task that orders it, such as systemd, which may not
// be among those traced. So an instance of its own picks moves by the process that is moved.
#pragma once

#include "base/vec.h"
#include "live/instance.h"

/** A zeroed one can be freed. */
struct outside_moves {
    struct instance *instance;
    byte_vec filter;
};

MUST_CHECK struct error *outside_moves_init(struct outside_moves *moves);

MUST_CHECK struct error *outside_moves_watch(struct outside_moves *moves, int32_t pid);

void outside_moves_free(struct outside_moves *moves);
