// Records of a perf.data file: reading them in turn, and finding whose they are.
#pragma once

#include "auxtrace/perf_attr.h"
#include "auxtrace/source.h"

#define RECORD_MAX_BYTES (256 * MIB) // only simpleperf's own can pass 64 KiB

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct extent place;   // header and body
    struct cursor body;    // valid until the reader moves on
    struct extent payload; // the bytes that follow AUXTRACE and TRACING_DATA, as far as they exist
};

/** Who wrote a record and when: a sample's own fields, or the trailer of any other. */
struct record_origin {
    const struct perf_attr *attr; // NULL in a file with none
    int32_t pid;                  // these three are -1 if not known
    int32_t tid;
    int32_t cpu;
    uint64_t time; // 0 if not known
};

enum reader_stop {
    READER_RUNNING,
    READER_AT_END,
    READER_CUT_OFF, // the bytes end inside a record
    READER_DAMAGED, // a record's size is impossible, so the next cannot be found
};

struct record_reader {
    struct window window;
    uint64_t offset; // of the next record
    enum reader_stop stop;
    bool expects_more; // so a record waits until its payload is whole
};

struct record_reader record_reader_over(struct extent records, size_t read_ahead);

/** Sets @found to false, and the reader's `stop` to the reason, when there is no more. */
MUST_CHECK struct error *record_reader_next(struct record_reader *reader,
                                            struct perf_record *record, bool *found);

/** Takes in all that has been appended to the source. */
void record_reader_extend(struct record_reader *reader, bool expects_more);

/**
 * Sets the size of @records, for a header that gives none. They end at a feature table of
 * @table_bytes, whose first entry points just past it; at zeros, which are room that was never
 * written; or with the file.
 */
MUST_CHECK struct error *records_find_end(struct extent *records, uint64_t table_bytes,
                                          bool *has_table);

void record_reader_free(struct record_reader *reader);

/** "MMAP2" and so on, or NULL if not known. simpleperf's types lie above RECORD_TYPE_LIMIT. */
const char *record_type_name(uint32_t type);

/** Reads the origin of a record of any type. Parts that it lacks are left unknown. */
void perf_record_read_origin(const struct perf_record *record, const struct attr_list *attrs,
                             struct record_origin *origin);

/** The same by value, whose copy stalls a loop over millions of records. */
static inline struct record_origin perf_record_origin(const struct perf_record *record,
                                                      const struct attr_list *attrs)
{
    struct record_origin origin;
    perf_record_read_origin(record, attrs, &origin);
    return origin;
}
