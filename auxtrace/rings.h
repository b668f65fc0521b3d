// The kernel's AUX rings, as far as the file saved them, and the pieces that AUX records cut them
// into. Buffers and AUX records may be added in any order. Decodes nothing.
#pragma once

#include "auxtrace/perf_sideband.h"
#include "auxtrace/source.h"

/** Bytes of a ring that one AUXTRACE record saved. */
struct ring_buffer {
    uint64_t offset; // in the ring, counting every byte that it ever held
    struct extent bytes;
};

struct ring {
    int32_t cpu; // -1 for the ring of one thread
    int32_t tid;
    size_t index;
    VEC(struct ring_buffer) buffers;
};

/** Trace bytes that decode from a reset, or a place where some are lost. */
struct piece {
    const struct ring *ring;
    uint64_t offset;
    uint64_t size;        // 0 for a loss
    uint64_t lost_bytes;  // of a loss, if known
    bool is_raw;          // one CPU's bytes, with no frames
    bool starts_anywhere; // it is the tail of a ring that was meant to wrap
    bool is_unsaved;      // a loss: an AUX record announces bytes that the file lacks
    int32_t cpu;          // of the AUX record; with a shared sink, not the only CPU in the piece
    int32_t tid;
    uint64_t time;          // of the AUX record: the piece ended before then
    uint64_t previous_time; // of the ring's AUX record before that, or 0
};

struct aux_entry {
    struct aux_record record;
    int32_t cpu;
    int32_t tid;
    uint64_t time;
    struct ring *ring;
};

/** A zeroed set is empty. */
struct ring_set {
    VEC(struct ring *) rings;
    VEC(struct aux_entry) aux_entries;
    VEC(struct piece) pieces; // in time order, after ring_set_cut()
    struct table by_owner;
    struct arena storage;
    bool is_per_thread;
};

MUST_CHECK struct error *ring_set_add_buffer(struct ring_set *set,
                                             const struct auxtrace_record *record,
                                             struct extent bytes);

MUST_CHECK struct error *ring_set_add_aux(struct ring_set *set, const struct aux_record *record,
                                          int32_t cpu, int32_t tid, uint64_t time);

/** Adds a ring whose one piece is all of @bytes, and starts anywhere. It needs no cutting. */
MUST_CHECK struct error *ring_set_add_whole(struct ring_set *set, const struct source *bytes,
                                            bool is_raw);

struct cut_options {
    bool is_snapshot;
    bool is_raw;       // the format of a ring that has no AUX record to say so
    uint64_t end_time; // for bytes that no AUX record follows
};

/** Makes the pieces, once everything has been added. */
MUST_CHECK struct error *ring_set_cut(struct ring_set *set, const struct cut_options *options);

/** Reads bytes of a piece, which may lie in several buffers. */
MUST_CHECK struct error *ring_read(const struct ring *ring, uint64_t offset, uint8_t *bytes,
                                   size_t size);

void ring_set_free(struct ring_set *set);
