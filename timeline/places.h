// Puts each stream in a lane, and bounds the time in which it ran by the records around it.
#pragma once

#include "timeline/capture.h"
#include "timeline/history.h"

/** Fills in the capture's `places` and `lane_count`. @history has been replayed. */
MUST_CHECK struct error *places_find(struct capture *capture, const struct history *history);
