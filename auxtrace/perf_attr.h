// The events of a perf.data file (its attrs), and the IDs by which records name them.
#pragma once

#include "auxtrace/perf_format.h"
#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

struct perf_attr {
    uint32_t type;
    uint64_t config;
    uint64_t period; // or frequency
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t flags;
    uint64_t branch_sample_type;
    uint64_t regs_user;
    uint64_t regs_intr;
    const char *name;    // NULL if the file does not say
    size_t index;        // its place in the list
    struct cursor bytes; // as stored
    struct cursor ids;   // 64-bit words
};

/** What one ID stands for. */
struct perf_id {
    struct perf_attr *attr;
    int32_t cpu; // -1: any, or not known
    int32_t tid;
};

/** A zeroed list is empty. */
struct attr_list {
    VEC(struct perf_attr *) attrs;
    struct table ids;
    size_t id_count; // with those that repeat
    struct arena storage;
};

/** Copies an attr of any size, and its IDs. */
MUST_CHECK struct error *attr_list_add(struct attr_list *list, struct cursor bytes,
                                       struct cursor ids);

MUST_CHECK struct error *attr_list_add_id(struct attr_list *list, struct perf_attr *attr,
                                          uint64_t number);

/** NULL for an ID that no attr has. */
struct perf_id *attr_list_find_id(const struct attr_list *list, uint64_t id);

/** Whether every record that the kernel wrote carries a time. */
bool attr_list_is_timed(const struct attr_list *list);

void attr_list_free(struct attr_list *list);

/** The clockid_t that its times go by, or -1 for perf's own clock. */
int32_t perf_attr_clock(const struct perf_attr *attr);

static inline bool perf_attr_has(const struct perf_attr *attr, enum attr_flag_bit bit)
{
    return bit_is_set(attr->flags, bit);
}
