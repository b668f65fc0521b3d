// What `dump --records` says of a SAMPLE record: each field that its attr asks for.
#pragma once

#include "auxtrace/perf_sample.h"
#include "export/dump/field_line.h"

/** @cgroup_path names the sample's cgroup, and may be NULL. */
void sample_fields_text(struct field_line *line, const struct perf_attr *attr,
                        const struct perf_sample *sample, const char *cgroup_path);

/** Consumes counter values that are laid out by @read_format, as READ records also hold them. */
void sample_fields_text_counters(struct field_line *line, uint64_t read_format,
                                 struct cursor *values);
