// What the capture builder's files share.
#pragma once

#include "base/packer.h"
#include "test-data/generator/capture_builder.h"

/** The recording's events, in the order of their attrs. */
enum builder_event {
    BUILDER_CS_ETM,
    BUILDER_DUMMY, // carries the records about threads and maps
    BUILDER_SYS_ENTER,
    BUILDER_SYS_EXIT,
    BUILDER_SCHED_SWITCH,
    BUILDER_SCHED_WAKING, // from here on, only with `guest_events`
    BUILDER_KVM_ENTRY,
    BUILDER_KVM_EXIT,
    BUILDER_EVENT_LIMIT,
};

enum {
    CS_ETM_PMU_TYPE = 10, // the kernel hands these out at boot, so any will do
    RECORD_ALIGNMENT = 8,
};

struct trace_ring {
    uint64_t offset; // of the first unsaved byte
    struct packer unsaved;
};

struct capture_builder {
    struct builder_options options;
    char *path;
    FILE *file;
    struct perf_writer *writer;
    struct error *error;     // the first
    struct packer body;      // of the record or feature being built
    struct packer build_ids; // the BUILD_ID feature
    struct trace_ring *rings;
    size_t ring_count; // each event also has one ID for each ring
    uint64_t sample_cgroup;
    uint8_t sample_flags;
};

// capture_builder.c

/** Takes @error, which may be NULL. */
void builder_keep_error(struct capture_builder *builder, struct error *error);

/** Which ring serves @at. Fails the build, and gives 0, if none does. */
size_t builder_ring_index(struct capture_builder *builder, struct builder_origin at);

uint64_t builder_event_id(const struct capture_builder *builder, enum builder_event event,
                          size_t ring_index);
uint64_t builder_sample_type(const struct capture_builder *builder, enum builder_event event);

/** Each writes `body` and empties it. */
void builder_emit(struct capture_builder *builder, uint32_t type, uint16_t misc);
void builder_emit_with_trailer(struct capture_builder *builder, uint32_t type, uint16_t misc,
                               enum builder_event event, struct builder_origin at);
void builder_emit_feature(struct capture_builder *builder, enum feature_bit bit);

// builder_header.c

/** The attrs, every feature but BUILD_ID, and the records that perf writes first. */
void builder_write_header(struct capture_builder *builder);

// builder_trace.c

void builder_write_auxtrace_info(struct capture_builder *builder);

// builder_tracepoints.c

struct tracepoint_format {
    const char *system;
    const char *name;
    uint16_t id;
    const char *fields;
    const char *print_format;
};

const struct tracepoint_format *builder_tracepoint_format(enum builder_event event);
void builder_write_tracing_data(struct capture_builder *builder);
