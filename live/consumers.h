// The consumers of a controller: makes events of ring items, and hands each to those that want it.
#pragma once

#include "live/controller.h"
#include "live/cpu_ring.h"
#include "live/kernel_names.h"

struct consumer {
    struct consumer_options options;
    struct selection selection;
    struct tracepoint_formats *formats;
    uint64_t since; // it gets nothing from before this time
};

/** A zeroed set is empty. */
struct consumer_set {
    VEC(struct consumer *) members;
    struct live_tasks tasks;
    struct task_events task_events;
    struct kernel_names kernel_names;
    char cgroup[PATH_MAX]; // the one to keep, with no slash at its end; empty for all
};

/** Takes from @options what concerns cgroups. */
MUST_CHECK struct error *consumer_set_init(struct consumer_set *set,
                                           const struct controller_options *options);
void consumer_set_free(struct consumer_set *set);

MUST_CHECK struct error *consumer_set_add(struct consumer_set *set,
                                          const struct consumer_options *options,
                                          struct consumer **out);

/** Frees @consumer. */
void consumer_set_remove(struct consumer_set *set, struct consumer *consumer);

/** How many members want the format @id. */
size_t consumer_set_count_wanting(const struct consumer_set *set, uint64_t id);

/** For an item of the instance that has the consumers' events. */
MUST_CHECK struct error *consumer_set_deliver(struct consumer_set *set, const struct cpu_ring *ring,
                                              const struct ring_item *item);

/** For an item of the instance that has the task events. */
MUST_CHECK struct error *consumer_set_deliver_change(struct consumer_set *set,
                                                     const struct cpu_ring *ring,
                                                     const struct ring_item *item);

MUST_CHECK struct error *consumer_set_end_drain(struct consumer_set *set);
