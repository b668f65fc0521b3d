// A perf.data file taken apart, for a test to change and put together again. It does not use the
// reader that is under test.
#pragma once

#include "auxtrace/perf_format.h"
#include "base/cursor.h"
#include "base/packer.h"

struct recording {
    bool is_pipe;
    struct packer head; // all before the records
    struct packer records;
    struct packer features[PERF_FEATURE_BITS]; // empty where absent
};

struct raw_record {
    uint32_t type;
    struct cursor bytes; // header and body
    struct cursor payload;
};

struct recording *recording_load(const char *path);

/** Writes @recording to @path, and frees it. */
void recording_save(struct recording *recording, const char *path);

void recording_free(struct recording *recording);

/** Takes the records out, for the caller to free. */
struct packer recording_take_records(struct recording *recording);

static inline struct cursor cursor_over_packer(const struct packer *packer)
{
    return cursor_over(packer->bytes.items, packer->bytes.count);
}

/** False at the end. Knows perf's types only. */
bool raw_record_next(struct cursor *records, struct raw_record *record);

void pack_raw_record(struct packer *packer, const struct raw_record *record);

/** A size beyond 16 bits goes into `misc`, as in simpleperf's own types. */
void pack_record(struct packer *packer, uint32_t type, const void *body, size_t size);
