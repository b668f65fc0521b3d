// Writes the events of a perf.data file, with their IDs and names, in the form that perf 6.1 reads.
#pragma once

#include "auxtrace/perf_attr.h"
#include "auxtrace/perf_writer.h"
#include "base/packer.h"

/**
 * Adds to @list an event with the name and settings of @model, whose samples also carry an
 * IDENTIFIER. It gets @spare_id if @model has no ID.
 */
MUST_CHECK struct error *attr_list_add_like(struct attr_list *list, const struct perf_attr *model,
                                            uint64_t spare_id);

/** Writes the attrs of a list made by attr_list_add_like(), and the features that describe them. */
MUST_CHECK struct error *attr_list_write(const struct attr_list *list, struct perf_writer *writer);

/** A string as feature sections have it. */
void pack_feature_string(struct packer *section, const char *text);

/** Adds what @section holds as a feature, and frees it. */
MUST_CHECK struct error *perf_writer_add_packed_feature(struct perf_writer *writer,
                                                        enum feature_bit bit,
                                                        struct packer *section);
