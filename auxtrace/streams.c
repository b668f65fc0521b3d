#include "auxtrace/streams.h"

#include "auxtrace/frames.h"

#define READ_BYTES (64 * KIB)
#define READ_MORE_BYTES (4 * KIB)

/** The search for the streams of one framed piece. */
struct survey {
    stream_list *streams;
    const struct piece *piece;
    const struct trace_units *units;
    size_t slice_bytes;
    struct slice_start frame; // the one being looked at
    bool is_after_barrier;
    bool has_found_stream;
    uint64_t unowned_bytes; // before the first ID
    struct {
        size_t number; // 1 + its place in `streams`; 0 if the ID has not appeared
        uint64_t bytes_at_last_slice;
    } by_id[TRACE_ID_COUNT];
};

static struct error *add_loss(stream_list *streams, const struct piece *piece, int32_t cpu,
                              enum gap_reason reason, uint64_t bytes)
{
    struct stream loss = {.piece = piece, .cpu = cpu, .loss = reason, .bytes = bytes};
    TRY_ALLOC(VEC_PUSH(streams, loss));
    return NULL;
}

static struct error *survey_open_stream(struct survey *survey, uint8_t id)
{
    const struct piece *piece = survey->piece;
    const struct trace_unit *unit = trace_units_find_id(survey->units, id, piece->cpu);
    if (unit && survey->is_after_barrier)
        TRY(add_loss(survey->streams, piece, unit->cpu, GAP_LOST_DATA, 0));
    struct stream stream = {
        .piece = piece,
        .unit = unit,
        .cpu = unit ? unit->cpu : piece->cpu,
        .trace_id = id,
        .loss = unit ? GAP_NONE : GAP_UNKNOWN_ID,
    };
    TRY_ALLOC(VEC_PUSH(survey->streams, stream));
    survey->by_id[id].number = survey->streams->count;
    survey->has_found_stream = true;
    return NULL;
}

/** Counts @bytes of @id, which lie in the frames from the current one up to @end_offset. */
static struct error *survey_count(struct survey *survey, uint8_t id, uint64_t bytes,
                                  uint64_t end_offset)
{
    if (!trace_id_is_source(id))
        return NULL;
    if (!survey->by_id[id].number)
        TRY(survey_open_stream(survey, id));

    struct stream *stream = &survey->streams->items[survey->by_id[id].number - 1];
    uint64_t *bytes_at_last_slice = &survey->by_id[id].bytes_at_last_slice;
    bool is_new_frame = stream->end_offset <= survey->frame.offset;
    bool wants_slice =
        stream->slices.count == 0 || stream->bytes - *bytes_at_last_slice >= survey->slice_bytes;
    if (stream->unit && is_new_frame && wants_slice) {
        TRY_ALLOC(VEC_PUSH(&stream->slices, survey->frame));
        *bytes_at_last_slice = stream->bytes;
    }
    stream->bytes += bytes;
    stream->end_offset = end_offset;
    return NULL;
}

/** Reports what lay before the first ID, unless a gap for the wrap already covers it. */
static struct error *survey_close(struct survey *survey)
{
    const struct piece *piece = survey->piece;
    if (survey->is_after_barrier && !survey->has_found_stream)
        return add_loss(survey->streams, piece, piece->cpu, GAP_LOST_DATA, survey->unowned_bytes);
    if (survey->unowned_bytes && !survey->is_after_barrier && !piece->starts_anywhere)
        return add_loss(survey->streams, piece, piece->cpu, GAP_UNSYNCED, survey->unowned_bytes);
    return NULL;
}

/** Everything starts afresh after a barrier. */
static struct error *survey_barrier(struct survey *survey)
{
    if (!survey->is_after_barrier)
        TRY(survey_close(survey));
    survey->is_after_barrier |= survey->has_found_stream || !survey->piece->starts_anywhere;
    survey->has_found_stream = false;
    survey->unowned_bytes = 0;
    survey->frame.id = TRACE_ID_NOT_YET_SEEN;
    memset(survey->by_id, 0, sizeof(survey->by_id));
    return NULL;
}

static struct error *survey_mixed_frame(struct survey *survey, const uint8_t *frame)
{
    if (frame_is_barrier(frame))
        return survey_barrier(survey);
    struct frame_contents contents;
    uint8_t id = survey->frame.id;
    frame_unpack(frame, &id, &contents);
    for (size_t i = 0; i < contents.count; i++) {
        if (contents.owners[i] == TRACE_ID_NOT_YET_SEEN)
            survey->unowned_bytes += contents.bytes[i] != 0; // zeros are padding
        TRY(survey_count(survey, contents.owners[i], 1, survey->frame.offset + FRAME_BYTES));
    }
    survey->frame.id = id;
    return NULL;
}

static struct error *survey_frames(struct survey *survey, const uint8_t *frames, size_t count)
{
    // Runs of frames with one owner are counted at once, but in steps much finer than a slice.
    size_t longest_run = survey->slice_bytes / 8 / FRAME_BYTES + 1;
    for (size_t at = 0; at < count;) {
        size_t run = 0;
        while (survey->frame.id != TRACE_ID_NOT_YET_SEEN && run < longest_run && at + run < count &&
               !frame_changes_id(frames + (at + run) * FRAME_BYTES))
            run++;
        if (run) {
            TRY(survey_count(survey, survey->frame.id, run * FRAME_DATA_BYTES,
                             survey->frame.offset + run * FRAME_BYTES));
        } else {
            TRY(survey_mixed_frame(survey, frames + at * FRAME_BYTES));
            run = 1;
        }
        at += run;
        survey->frame.offset += run * FRAME_BYTES;
    }
    return NULL;
}

static struct error *find_framed(struct survey *survey, byte_vec *scratch)
{
    const struct piece *piece = survey->piece;
    uint64_t end = piece->offset + piece->size - piece->size % FRAME_BYTES;
    scratch->count = 0;
    TRY_ALLOC(VEC_RESERVE(scratch, READ_BYTES));
    while (survey->frame.offset < end) {
        size_t size = (size_t)min_u64(READ_BYTES, end - survey->frame.offset);
        TRY(ring_read(piece->ring, survey->frame.offset, scratch->items, size));
        TRY(survey_frames(survey, scratch->items, size / FRAME_BYTES));
    }
    TRY(survey_close(survey));
    if (piece->size % FRAME_BYTES)
        return add_loss(survey->streams, piece, piece->cpu, GAP_LOST_DATA,
                        piece->size % FRAME_BYTES);
    return NULL;
}

/** Raw trace needs no ID. If the record names no CPU, the first unit in use stands for it. */
static const struct trace_unit *unit_of_raw_piece(const struct piece *piece,
                                                  const struct trace_units *units)
{
    if (piece->cpu >= 0)
        return trace_units_find_cpu(units, piece->cpu);
    VEC_FOR (unit, &units->units) {
        if (unit->has_trace_id)
            return unit;
    }
    return units->units.count ? units->units.items : NULL;
}

static struct error *find_raw(stream_list *streams, const struct piece *piece,
                              const struct trace_units *units, size_t slice_bytes)
{
    const struct trace_unit *unit = unit_of_raw_piece(piece, units);
    if (!unit)
        return add_loss(streams, piece, piece->cpu, GAP_UNKNOWN_ID, piece->size);
    struct stream whole = {
        .piece = piece,
        .unit = unit,
        .cpu = piece->cpu,
        .trace_id = unit->trace_id,
        .bytes = piece->size,
        .end_offset = piece->offset + piece->size,
    };
    TRY_ALLOC(VEC_PUSH(streams, whole));
    for (uint64_t offset = piece->offset; offset < whole.end_offset; offset += slice_bytes)
        TRY_ALLOC(VEC_PUSH(&VEC_LAST(streams)->slices, (struct slice_start){.offset = offset}));
    return NULL;
}

struct error *streams_find(stream_list *streams, const struct piece *piece,
                           const struct trace_units *units, size_t slice_bytes, byte_vec *scratch)
{
    if (piece->size == 0)
        return add_loss(streams, piece, piece->cpu, GAP_LOST_DATA, piece->lost_bytes);
    if (piece->is_raw)
        return find_raw(streams, piece, units, slice_bytes);
    struct survey survey = {
        .streams = streams,
        .piece = piece,
        .units = units,
        .slice_bytes = slice_bytes,
        .frame = {piece->offset, TRACE_ID_NOT_YET_SEEN},
    };
    return find_framed(&survey, scratch);
}

void streams_free(stream_list *streams)
{
    VEC_FOR (stream, streams)
        VEC_FREE(&stream->slices);
    VEC_FREE(streams);
}

static struct error *read_until(struct stream_reader *reader, uint64_t end, byte_vec *bytes)
{
    const struct stream *stream = reader->stream;
    while (reader->at.offset < end) {
        size_t size = (size_t)min_u64(READ_BYTES, end - reader->at.offset);
        TRY_ALLOC(VEC_RESERVE(bytes, size));
        uint8_t *tail = bytes->items + bytes->count;
        TRY(ring_read(stream->piece->ring, reader->at.offset, tail, size));
        reader->at.offset += size;
        if (!stream->piece->is_raw)
            size = frames_extract(tail, size / FRAME_BYTES, stream->trace_id, &reader->at.id, tail);
        bytes->count += size;
    }
    return NULL;
}

struct error *stream_read_slice(struct stream_reader *reader, const struct stream *stream,
                                size_t index, byte_vec *bytes)
{
    *reader = (struct stream_reader){stream, stream->slices.items[index]};
    bytes->count = 0;
    bool is_last = index + 1 == stream->slices.count;
    return read_until(reader, is_last ? stream->end_offset : stream->slices.items[index + 1].offset,
                      bytes);
}

struct error *stream_read_more(struct stream_reader *reader, byte_vec *bytes)
{
    return read_until(
        reader, min_u64(reader->at.offset + READ_MORE_BYTES, reader->stream->end_offset), bytes);
}
