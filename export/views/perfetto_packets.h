// Writes the packets of a Perfetto trace as they come, with libprotobuf-c. Knows no capture.
// Every name may be untrusted: it is escaped here, since protobuf's strings must be UTF-8.
#pragma once

#include "base/output.h"
#include "export/views/perfetto_arguments.h"

struct perfetto_packets;

MUST_CHECK struct error *perfetto_packets_new(struct output *output, struct perfetto_packets **out);
void perfetto_packets_free(struct perfetto_packets *packets);

/** A thread's track; with a `tid` of 0 a process's; with a `pid` of 0 too, one on its own. */
struct perfetto_track {
    uint64_t id; // not 0
    int32_t pid;
    int32_t tid;
    const char *name;
};

/** Comes before the track's first event, and may be repeated with a new name. */
MUST_CHECK struct error *perfetto_describe(struct perfetto_packets *packets,
                                           const struct perfetto_track *track);

enum perfetto_event_kind {
    PERFETTO_BEGIN,
    PERFETTO_END, // of the track's innermost slice
    PERFETTO_INSTANT
};

struct perfetto_event {
    enum perfetto_event_kind kind;
    uint64_t track_id;
    uint64_t time_ns;
    const char *name; // written once and then known by its address, so it must not move or change
    const struct perfetto_argument *arguments;
    size_t argument_count; // at most MAX_ARGUMENTS
};

MUST_CHECK struct error *perfetto_write(struct perfetto_packets *packets,
                                        const struct perfetto_event *event);
