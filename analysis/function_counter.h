// Adds ranges to the functions of their sites, with no symbol look-up or hash for each range.
// A thread has far fewer functions than runs, so this is what keeps a report of many threads small.
#pragma once

#include "analysis/counts.h"

struct function_counter;

/** NULL if there is no memory. */
struct function_counter *function_counter_new(struct counts *counts);
void function_counter_free(struct function_counter *counter);

/**
 * Adds the ranges of @event from @index on, and leaves @index at the first that does not lie within
 * one symbol, or at the end.
 */
MUST_CHECK struct error *function_counter_add_ranges(struct function_counter *counter,
                                                     uint32_t site, const struct event *event,
                                                     uint32_t *index);

/** Moves @index on to the next range that function_counter_add_ranges() takes, or to the end. */
MUST_CHECK struct error *function_counter_pass_ranges(struct function_counter *counter,
                                                      const struct event *event, uint32_t *index);

/** Sets @count to where @site counts the function at @offset, or to NULL if there is none. */
MUST_CHECK struct error *function_counter_find(struct function_counter *counter, uint32_t site,
                                               uint64_t offset, struct function_count **count);
