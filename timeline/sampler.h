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
