// Writes a capture as a perf.data file in which samples stand for the trace, for perf 6.1 and
// later.
//
// The first pass notes where the side-band records lie. They are then merged with the samples, in
// time order, so that a reader needs to hold little of the file.
#pragma once

#include "auxtrace/perf_writer.h"
#include "timeline/filter.h"
#include "timeline/sampler.h"

struct kept_record {
    uint64_t time;
    uint64_t number; // its place in the file, for records of equal time
    struct extent place;
    const struct perf_attr *trailer_attr; // NULL if it has no trailer
};

/** Set the first three members, and zero the rest. */
struct injection {
    const struct itrace *itrace; // without gaps
    const struct filter *filter;
    bool strips; // leave out the context switches; recorded samples are the timeline's to skip
    VEC(struct kept_record) kept;
    uint64_t sample_count;
};

/** The record_observer_fn for opening the capture. Its context is the injection. */
struct error *injection_observe(void *context, const struct perf_record *record,
                                const struct record_origin *origin);

/**
 * Writes everything, and finishes @writer, which must be in file form. For call chains, @sampler
 * must give the ends of events.
 */
MUST_CHECK struct error *injection_write(struct injection *injection, const struct capture *capture,
                                         struct sampler *sampler, struct perf_writer *writer);

void injection_free(struct injection *injection);
