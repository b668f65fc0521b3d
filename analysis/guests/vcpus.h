// The threads that run a KVM guest, and their time in it, from kvm:kvm_entry and kvm:kvm_exit.
// No payload is read, so the events of every architecture serve.
#pragma once

#include "timeline/capture.h"
#include "timeline/event.h"

struct vcpu {
    struct task task; // at its last event
    uint64_t entries;
    uint64_t exits;
    uint64_t stays;    // entries that an exit followed, both with times
    uint64_t guest_ns; // the sum of those
    uint64_t entered;  // when the open stay began, or 0
};

/** A zeroed one is empty, and takes no event. */
struct vcpus {
    VEC(struct vcpu) threads; // in the order of their first events
    struct table indexes;     // + 1, by TID and PID; and the newest by TID and -1
    bool has_entry;
    bool has_exit;
    uint64_t entry_id;
    uint64_t exit_id;
};

/** Finds the two events among @formats, which may be NULL. */
void vcpus_init(struct vcpus *vcpus, struct tracepoint_formats *formats);

/** Takes any recorded sample, in time order. */
MUST_CHECK struct error *vcpus_take(struct vcpus *vcpus, const struct event *event);

/** All of a capture's. It reads the samples only if one of the two events was recorded. */
MUST_CHECK struct error *vcpus_gather(struct vcpus *vcpus, const struct capture *capture);

/** NULL if @task is no vCPU thread. A PID of -1 matches any. */
const struct vcpu *vcpus_find(const struct vcpus *vcpus, struct task_id task);

void vcpus_free(struct vcpus *vcpus);
