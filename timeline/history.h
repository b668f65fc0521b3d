// Gathers the records that say what happened on the machine, which are in time order only within
// one CPU's buffer, and then tells the machine in order.
#pragma once

#include "auxtrace/perf_sideband.h"
#include "machine/machine.h"

/** A zeroed one is empty. */
struct history {
    VEC(struct happening) happenings;
    struct arena storage;
};

/** Ignores records of other types. Sets @is_malformed for one that is too short. */
MUST_CHECK struct error *history_add(struct history *history, const struct perf_record *record,
                                     const struct record_origin *origin, bool *is_malformed);

/** See machine_map_jit_code(). */
MUST_CHECK struct error *history_add_jit_code(struct history *history, struct task_id task,
                                              const struct map *map, bool is_dated);

/** With @wants_schedule, also says which thread ran on which CPU. */
MUST_CHECK struct error *history_replay(struct history *history, struct machine *machine,
                                        bool wants_schedule);

void history_free(struct history *history);

/** The types of happening that are not those of a record. */
enum {
    HAPPENING_DATED_JIT_CODE = RECORD_TYPE_LIMIT,
    HAPPENING_UNDATED_JIT_CODE,
};

struct happening {
    uint64_t time;
    size_t order; // in the file, for ties
    uint16_t type;
    uint16_t misc;
    int32_t cpu;
    struct task_id task;
    union {
        struct task_id other; // a parent, or the thread that a switch goes to
        const char *comm;
        const struct mapping *mapping;
        const struct map *jit_code;
    };
};
