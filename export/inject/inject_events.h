// The events of the file that `inject` writes: the capture's own, as perf 6.1 can read them, and
// those of the samples that are made from trace.
//
// perf needs the ID at one place in every event's records, which a branch sample's ADDR would
// shift. So each event gets IDENTIFIER, whose place is fixed.
#pragma once

#include "auxtrace/perf_writer.h"
#include "timeline/capture.h"
#include "timeline/itrace.h"

/** A zeroed one is empty. */
struct inject_events {
    struct attr_list list;                // the capture's come first, at their own indexes
    const struct perf_attr *branches;     // NULL unless they are asked for
    const struct perf_attr *instructions; // likewise
};

/** @capture must outlive @events. Each event has a name and at least one ID. */
MUST_CHECK struct error *inject_events_init(struct inject_events *events,
                                            const struct capture *capture,
                                            const struct itrace *itrace);

/** Adds the attrs, and the feature sections that describe them. */
MUST_CHECK struct error *inject_events_write(const struct inject_events *events,
                                             struct perf_writer *writer);

void inject_events_free(struct inject_events *events);

static inline uint64_t inject_event_id(const struct perf_attr *attr)
{
    return load_u64(attr->ids.at);
}
