// The names of one process's file descriptors, followed through its system calls.
// A descriptor whose origin was not seen has no name. A zeroed set is empty.
#pragma once

#include "analysis/syscalls/call.h"

struct descriptor {
    uint64_t number;
    char *name;
    bool closes_on_exec;
};

typedef VEC(struct descriptor) descriptor_set; // in rising order

MUST_CHECK struct error *descriptors_name(descriptor_set *set, uint32_t number, const char *name,
                                          bool closes_on_exec);

/** Gives @call the names of the descriptors that it takes, and forgets those that it closes. */
MUST_CHECK struct error *descriptors_take_entry(descriptor_set *set, struct call *call);

/** Learns from a call that has returned. */
MUST_CHECK struct error *descriptors_take_exit(descriptor_set *set, const struct call *call);

/** Makes @set a copy of @parent. */
MUST_CHECK struct error *descriptors_inherit(descriptor_set *set, const descriptor_set *parent);

void descriptors_free(descriptor_set *set);
