// Gives the records that a recorder meant, in place of those that wrap them: COMPRESSED and
// COMPRESSED2, and simpleperf's SPLIT. Trace that simpleperf compressed comes out plain too.
// What is unwrapped lies in unlinked files, and stays readable until unwrapper_free().
#pragma once

#include "auxtrace/decompressor.h"
#include "auxtrace/perf_record.h"
#include "base/notes.h"

typedef struct error *record_visitor_fn(void *context, const struct perf_record *record);

/** Both are made on first use. */
struct expansion {
    struct decompressor *decompressor;
    struct source *spool;
};

/** Set the first three members, which must outlive it, and zero the rest. */
struct unwrapper {
    const char *name;
    const char *temp_dir;
    note_list *notes;
    bool is_cut_off;          // some records ended too soon, and a note says so
    struct expansion records; // holds whole records, one after another
    struct expansion extras;  // trace, and records joined from SPLITs
};

/** Visits @records, which are one zstd stream if compressed. Stops at the first error. */
MUST_CHECK struct error *unwrapper_walk(struct unwrapper *unwrapper, struct extent records,
                                        record_visitor_fn *visit, void *context);

void unwrapper_free(struct unwrapper *unwrapper);
