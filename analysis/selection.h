// The parts of events that pass a filter, to the instruction: a span of time can cut a batch.
#pragma once

#include "timeline/filter.h"

/** Calls @visit for @event, or for its parts, that pass all of @filter but its symbols. */
MUST_CHECK struct error *selection_visit(const struct filter *filter, const struct event *event,
                                         event_visitor_fn *visit, void *context);
