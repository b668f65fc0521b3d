// What `dump --records` says of the recording as a whole: attrs, feature sections, and the
// settings of the trace units.
#pragma once

#include "auxtrace/perf_attr.h"
#include "export/dump/field_line.h"

void header_text_attr(struct field_line *line, const struct perf_attr *attr);

/** The feature's name and size, and in brief what it says, if it is one that etmscope reads. */
void header_text_feature(struct field_line *line, uint64_t bit, struct cursor section);

/** A BUILD_ID record, or an entry of that feature. */
void header_text_build_id(struct field_line *line, uint16_t misc, struct cursor *body);

/** An AUXTRACE_INFO record. What is not of a known layout is shown as plain words. */
void header_text_auxtrace_info(struct field_line *line, struct cursor *body);
