// Which threads, code, CPUs and times the user wants. An empty list lets everything through.
#pragma once

#include "timeline/sample.h"

/** Both ends count. */
struct interval {
    uint64_t first;
    uint64_t last;
};

typedef VEC(struct interval) interval_list;
typedef VEC(char *) name_list;

/** A zeroed one lets everything through. */
struct filter {
    interval_list tids;
    interval_list pids;
    interval_list cpus;
    interval_list times; // rising, and apart from each other
    name_list comms;
    name_list cgroups; // each with its descendants
    name_list dsos;    // recorded paths, or their last parts
    name_list symbols;
};

bool intervals_pass(const interval_list *list, uint64_t value);

bool filter_is_empty(const struct filter *filter);

/** By thread and CPU. */
bool filter_passes_task(const struct filter *filter, const struct event *event);

/** Nobody knows whose the lost records were, so only their CPU and time count. */
bool filter_passes_loss(const struct filter *filter, const struct event *event);

/** Each may be NULL, which goes by the name "[unknown]". */
bool filter_passes_image(const struct filter *filter, const struct image *image);
bool filter_passes_map(const struct filter *filter, const struct map *map);
bool filter_passes_symbol(const struct filter *filter, const struct symbol *symbol);

/** By everything; for a branch, by where it comes from. */
bool filter_passes_sample(const struct filter *filter, const struct sample *sample);

void name_list_free(name_list *list);
void filter_free(struct filter *filter);

#define UNKNOWN_NAME "[unknown]"
