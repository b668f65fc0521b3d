// Streams: each trace unit's bytes within a piece. One look at the frames finds them, and marks
// places from which a stream can be read, so that its slices can be read in any order.
#pragma once

#include "auxtrace/rings.h"
#include "auxtrace/trace_units.h"
#include "base/gap.h"

/** Where a slice of a stream begins. It ends where the next begins. */
struct slice_start {
    uint64_t offset; // in the ring
    uint8_t id;      // the trace ID in force there
};

/** One unit's bytes, or, with a reason and no slices, bytes that cannot be decoded. */
struct stream {
    const struct piece *piece;
    const struct trace_unit *unit; // may be NULL for a loss
    int32_t cpu;                   // -1 if not known
    uint8_t trace_id;
    enum gap_reason loss;
    uint64_t bytes;
    uint64_t end_offset;
    VEC(struct slice_start) slices;
};

typedef VEC(struct stream) stream_list;

/**
 * Appends the streams of @piece, in the order in which they begin, in slices of about
 * @slice_bytes. @scratch is working space that can be kept from call to call.
 */
MUST_CHECK struct error *streams_find(stream_list *streams, const struct piece *piece,
                                      const struct trace_units *units, size_t slice_bytes,
                                      byte_vec *scratch);

void streams_free(stream_list *streams);

struct stream_reader {
    const struct stream *stream;
    struct slice_start at;
};

/** Replaces the contents of @bytes with slice @index, and leaves @reader after it. */
MUST_CHECK struct error *stream_read_slice(struct stream_reader *reader,
                                           const struct stream *stream, size_t index,
                                           byte_vec *bytes);

/** Appends a few more KiB of the stream to @bytes, or perhaps nothing. */
MUST_CHECK struct error *stream_read_more(struct stream_reader *reader, byte_vec *bytes);

static inline bool stream_reader_at_end(const struct stream_reader *reader)
{
    return reader->at.offset >= reader->stream->end_offset;
}
