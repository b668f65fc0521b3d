#include "machine/packed.h"

#include <lzma.h>

static struct error *unpack_all(lzma_stream *stream, const char *name, byte_vec *out)
{
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK) {
        TRY(unpacker_make_room(name, out));
        stream->next_out = out->items + out->count;
        stream->avail_out = UNPACK_STEP_BYTES;
        status = lzma_code(stream, LZMA_FINISH);
        out->count += UNPACK_STEP_BYTES - stream->avail_out;
    }
    return status == LZMA_STREAM_END ? NULL : error_new(ERROR_FORMAT, "%s is damaged", name);
}

struct error *xz_unpack(const char *name, const void *packed, size_t size, byte_vec *out)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    TRY_ALLOC(lzma_stream_decoder(&stream, UNPACKED_MAX_BYTES, 0) == LZMA_OK);
    stream.next_in = packed;
    stream.avail_in = size;
    struct error *error = unpack_all(&stream, name, out);
    lzma_end(&stream);
    return error;
}
