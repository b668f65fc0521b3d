// The lines of `dump --ranges`: one for each range, and one that begins with # for each exception
// and gap.
#pragma once

#include "base/output.h"
#include "timeline/filter.h"

/**
 * Writes what passes @filter of @event, and tells whether that was anything. A range passes by the
 * address and time of its first instruction.
 */
bool range_text_write(struct output *output, const struct filter *filter,
                      const struct event *event);
