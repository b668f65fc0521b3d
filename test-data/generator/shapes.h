// Captures of any size, in the shapes that strain different parts of a decoder.
#pragma once

#include "test-data/generator/workload.h"

struct shape {
    const char *name;
    const char *description;
    unsigned cpus;
    unsigned cpus_in_sink; // 0: raw ETE, with no frames
    unsigned threads;
    unsigned threads_in_process;
    unsigned extra_maps; // made at an even rate while the threads run
    size_t piece_bytes;  // for each CPU; 0: all in one piece
    size_t turn_bytes;   // after which a thread is switched out; 0: at the end of the piece
    unsigned branches_between_timestamps; // 0: only at sync points and switches
    bool repeats_one_mib;                 // in one untimed piece, which is quick to make
};

extern const struct shape shapes[];
extern const size_t shape_count;

/** NULL if there is none. */
const struct shape *shape_find(const char *name);

enum {
    SHAPE_FIRST_TID = 1000
};

/** What ran. The thread at index N has the TID SHAPE_FIRST_TID + N. */
typedef VEC(struct workload_thread) shape_truth;

/** Writes perf.data, symfs/ and expected.json into @folder, with at least @bytes of trace. */
MUST_CHECK struct error *shape_write(const struct shape *shape, uint64_t bytes, uint64_t seed,
                                     const char *folder, shape_truth *truth);
