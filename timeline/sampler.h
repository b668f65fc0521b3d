// Gives a timeline's samples in time order, those of all CPUs and the recorded ones together.
#pragma once

#include "timeline/itrace.h"
#include "timeline/sample.h"
#include "timeline/timeline.h"

struct sampler;

/** @timeline must be ordered, and outlive the sampler. Fails if it cannot serve a time period. */
MUST_CHECK struct error *sampler_new(struct timeline *timeline, const struct itrace *itrace,
                                     struct sampler **out);

void sampler_free(struct sampler *sampler);
DEFINE_AUTO(sampler_free, sampler)

/** Sets @sample to the next one, which is valid until the next call, or to NULL at the end. */
MUST_CHECK struct error *sampler_next(struct sampler *sampler, const struct sample **sample);

/**
 * The same in bulk, for as long as the next samples are inner branches, which may be not at all.
 * Returns how many it gave, at most @most. They are valid until the next sampler_next().
 */
size_t sampler_next_branches(struct sampler *sampler, struct inner_branch *branches, size_t most);
