// Tells the machine what CGROUP records and the cgroup field of samples say.
#pragma once

#include "timeline/capture.h"

/** Takes the body of a CGROUP record. Sets @is_malformed for one that is too short. */
MUST_CHECK struct error *cgroup_records_take(struct capture *capture, struct cursor body,
                                             bool *is_malformed);

/** After the first pass. Reads the samples again, in time order, if any event has the field. */
MUST_CHECK struct error *cgroup_records_follow_samples(struct capture *capture);
