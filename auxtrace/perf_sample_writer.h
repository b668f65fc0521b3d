// Writes the body of a SAMPLE record: the inverse of perf_sample_parse().
#pragma once

#include "auxtrace/perf_sample.h"
#include "base/packer.h"

/**
 * Appends the fields of @sample that @attr asks for. Its cursors must hold what the parser would
 * give, except that `raw` may lack its padding, and that empty registers stand for "none".
 */
void perf_sample_write(struct packer *body, const struct perf_attr *attr,
                       const struct perf_sample *sample);
