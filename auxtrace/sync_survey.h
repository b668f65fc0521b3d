// Looks for sync points in a buffer that nothing describes. They tell trace units from noise, and
// the right framing from the wrong ones.
#pragma once

#include "auxtrace/snapshot.h"

struct id_survey {
    uint64_t bytes;
    uint64_t syncs; // once there is one, neither count goes on
};

/** Fills @by_id, which is zeroed, from plain frames of @protocol. */
MUST_CHECK struct error *sync_survey_ids(const struct source *frames, enum trace_protocol protocol,
                                         struct id_survey by_id[TRACE_ID_COUNT]);

/** Leaves @framing as it is, unless the start of @file makes more sense in another. */
MUST_CHECK struct error *sync_survey_framing(const struct source *file,
                                             enum trace_protocol protocol, enum framing *framing);
