// Which fields a line of `script` has, for each type of event: perf's -F option.
#pragma once

#include "base/error.h"

/** In the order in which they are printed. */
enum field {
    FIELD_COMM,
    FIELD_PID,
    FIELD_TID,
    FIELD_CGROUP,
    FIELD_CPU,
    FIELD_MISC,
    FIELD_TIME,
    FIELD_PERIOD,
    FIELD_EVENT,
    FIELD_FLAGS,
    FIELD_TRACE,
    FIELD_ADDR,
    FIELD_IP,
    FIELD_SYM,
    FIELD_SYMOFF,
    FIELD_DSO,
    FIELD_SRCLINE,
    FIELD_BRSTACK,
    FIELD_BRSTACKSYM,
    FIELD_INSNLEN,
    FIELD_INSN,
    FIELD_DISASM,
    FIELD_IPC,
    FIELD_COUNT,
};

struct field_spec {
    const char *name;
    const char *help;
};

extern const struct field_spec field_specs[FIELD_COUNT];

/** As in perf, samples made from trace count as hardware events. */
enum event_type {
    EVENT_TYPE_HARDWARE,
    EVENT_TYPE_SOFTWARE,
    EVENT_TYPE_TRACEPOINT,
    EVENT_TYPE_OTHER,
    EVENT_TYPE_COUNT
};

struct field_set {
    uint32_t bits;
    bool shows_target; // of a branch: by default, or when addr is named
};

struct field_choice {
    struct field_set by_type[EVENT_TYPE_COUNT];
};

struct field_choice field_choice_default(void);

/** Applies one -F: "[hw:|sw:|trace:|raw:]" and then fields, either all bare or all with + or -. */
MUST_CHECK struct error *field_choice_parse(struct field_choice *choice, const char *text);

static inline bool field_set_has(struct field_set set, enum field field)
{
    return bit_is_set(set.bits, field);
}

/** For any type of event. */
static inline bool field_choice_has(const struct field_choice *choice, enum field field)
{
    for (size_t type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (field_set_has(choice->by_type[type], field))
            return true;
    }
    return false;
}
