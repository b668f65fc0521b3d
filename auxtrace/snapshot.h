// A snapshot: the trace buffers and memory of a machine, with no records of what it was doing.
// It is filled from a snapshot directory (snapshot_folder.h) or a bare buffer (bare_buffer.h).
#pragma once

#include "auxtrace/frames.h"
#include "auxtrace/source.h"
#include "base/arena.h"
#include "base/notes.h"
#include "base/trace_unit.h"

enum framing {
    FRAMING_FRAMES,  // as an on-chip sink stores them
    FRAMING_TPIU,    // frames and sync words, from a trace port
    FRAMING_DSTREAM, // the same, in the blocks of Arm's probe
    FRAMING_STREAM,  // one unit's bytes
};

/** The words of --raw, in that order, and then NULL. */
extern const char *const framing_names[];

struct snapshot_buffer {
    struct source *bytes; // plain frames, whatever the framing was, unless `is_raw`
    bool is_raw;
    VEC(struct trace_unit) units;        // that wrote to it
    bool is_other_trace[TRACE_ID_COUNT]; // IDs of sources that trace no instructions
};

/** Raw bytes of a file that lay at an address. */
struct snapshot_dump {
    const char *path;
    uint64_t address;
    uint64_t offset; // in the file
    uint64_t length; // UINT64_MAX: the rest of the file
};

/** A zeroed one is empty. */
struct snapshot {
    const char *name;
    const char *better_framing; // of a bare buffer: the name of one that fits it better, or NULL
    VEC(struct snapshot_buffer) buffers; // in the order in which to decode them
    VEC(struct snapshot_dump) dumps;
    struct arena storage;
};

/** Appends a buffer that has no units yet. If that can use @file as it is, it takes it. */
MUST_CHECK struct error *snapshot_add_buffer(struct snapshot *snapshot, struct source **file,
                                             enum framing framing, const char *temp_dir);

void snapshot_free(struct snapshot *snapshot);
