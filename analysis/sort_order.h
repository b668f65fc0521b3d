// The keys by which a report groups its counts.
#pragma once

#include "base/error.h"

enum sort_key {
    KEY_COMM,
    KEY_PID,
    KEY_TID,
    KEY_CPU,
    KEY_DSO,
    KEY_SYM,
    KEY_SRCLINE,
    KEY_CGROUP,
    SORT_KEY_COUNT
};

struct sort_key_spec {
    const char *name;
    const char *alias; // perf's other name for it, or NULL
    const char *heading;
    bool is_number;
};

extern const struct sort_key_spec sort_key_specs[SORT_KEY_COUNT];

struct sort_order {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t count;
};

/** Adds the keys in a list such as "tid,sym". */
MUST_CHECK struct error *sort_order_parse(struct sort_order *order, const char *list);
bool sort_order_has(const struct sort_order *order, enum sort_key key);
