#include "timeline/slices.h"

#define MAX_UNCUT_BYTES (1000 * MIB) // the buffer then stays within a GiB

size_t slices_count(const struct stream *stream)
{
    return stream->slices.count && decoder_can_cut(&stream->unit->settings) ? stream->slices.count
                                                                            : 1;
}

static struct error *error_no_cut(void)
{
    return error_new(ERROR_UNSUPPORTED,
                     "one CPU's trace has no point at which to cut it within the limit of %zu "
                     "MiB; record with a smaller buffer",
                     MAX_UNCUT_BYTES / MIB);
}

/** Reads on until a sync point at or after @from is in @buffer, or the stream ends. */
static struct error *read_to_sync(struct stream_reader *reader, byte_vec *buffer, size_t from,
                                  size_t *sync)
{
    for (;;) {
        *sync = decoder_find_sync(buffer->items, buffer->count, from);
        if (*sync < buffer->count || stream_reader_at_end(reader))
            return NULL;
        if (buffer->count > MAX_UNCUT_BYTES)
            return error_no_cut();
        from = (size_t)max_u64(from, buffer->count - min_u64(buffer->count, SYNC_BYTES));
        TRY(stream_read_more(reader, buffer));
    }
}

struct error *slices_read(const struct stream *stream, size_t index, byte_vec *buffer,
                          struct decoder_input *input)
{
    *input = (struct decoder_input){
        .settings = &stream->unit->settings,
        .follows_part = index > 0,
        .starts_anywhere = stream->piece->starts_anywhere,
    };
    if (!decoder_can_cut(input->settings) && stream->bytes > MAX_UNCUT_BYTES)
        return error_no_cut();
    struct stream_reader reader;
    TRY(stream_read_slice(&reader, stream, index, buffer));

    // A sync point belongs to the slice that holds its first byte.
    size_t own_bytes = buffer->count;
    size_t wanted = decoder_can_cut(input->settings) ? own_bytes + SYNC_BYTES : SIZE_MAX;
    while (buffer->count < wanted && !stream_reader_at_end(&reader))
        TRY(stream_read_more(&reader, buffer));
    size_t start = index > 0 ? decoder_find_sync(buffer->items, buffer->count, 0) : 0;
    if (index > 0 && start >= own_bytes)
        return NULL;

    size_t next_part = buffer->count;
    size_t end = buffer->count;
    if (decoder_can_cut(input->settings)) {
        TRY(read_to_sync(&reader, buffer, own_bytes, &next_part));
        TRY(read_to_sync(&reader, buffer, next_part + SYNC_BYTES, &end));
    }
    input->bytes = buffer->items + start;
    input->next_part = next_part - start;
    // The sync point after the end tells a damaged packet there from the end of the stream.
    input->size = (size_t)min_u64(end + SYNC_BYTES, buffer->count) - start;
    return NULL;
}
