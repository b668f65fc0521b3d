// The trace units of a capture: their settings, from AUXTRACE_INFO, and the trace ID of each.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/table.h"
#include "base/trace_unit.h"
#include "base/vec.h"

/** A zeroed set is empty. */
struct trace_units {
    VEC(struct trace_unit) units;
    uint64_t metadata_version;
    uint32_t pmu_type; // the `type` of the traced event's attr
    bool is_snapshot;
    bool has_hw_ids;
    struct table by_cpu; // index + 1
};

/** Reads the words that follow the kind in a CoreSight AUXTRACE_INFO record. */
MUST_CHECK struct error *trace_units_parse(struct trace_units *units, struct cursor words,
                                           const char *file_name);

/** Adds a unit, unless its CPU has one. This moves the others. */
MUST_CHECK struct error *trace_units_add(struct trace_units *units, const struct trace_unit *unit);

/** Applies an AUX_OUTPUT_HW_ID record. The first one voids all the IDs of the metadata. */
MUST_CHECK struct error *trace_units_set_hw_id(struct trace_units *units, int32_t cpu,
                                               uint64_t hw_id, const char *file_name);

/** Corrects the recorded settings, which are perf's guess, from the traced event's config. */
void trace_units_apply_attr_config(struct trace_units *units, uint64_t config);

const struct trace_unit *trace_units_find_cpu(const struct trace_units *units, int32_t cpu);

/** The owner of @trace_id in frames that @reader_cpu (or -1) read from its sink, or NULL. */
const struct trace_unit *trace_units_find_id(const struct trace_units *units, uint8_t trace_id,
                                             int32_t reader_cpu);

void trace_units_free(struct trace_units *units);

/** Tells ETE from ETMv4 by TRCDEVARCH, and PTM from ETMv3 by ETMIDR. */
void trace_settings_settle_protocol(struct trace_settings *settings);
