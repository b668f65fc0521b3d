#include "machine/xz.h"

#include <lzma.h>

#define MAX_UNPACKED_BYTES (256 * MIB)
#define STEP_BYTES (64 * KIB)

static struct error *unpack_all(lzma_stream *stream, const char *name, byte_vec *out)
{
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK) {
        if (out->count > MAX_UNPACKED_BYTES)
            return error_new(ERROR_UNSUPPORTED, "%s unpacks to more than the limit of %zu MiB",
                             name, MAX_UNPACKED_BYTES / MIB);
        TRY_ALLOC(VEC_RESERVE(out, STEP_BYTES));
        stream->next_out = out->items + out->count;
        stream->avail_out = STEP_BYTES;
        status = lzma_code(stream, LZMA_FINISH);
        out->count += STEP_BYTES - stream->avail_out;
    }
    return status == LZMA_STREAM_END ? NULL : error_new(ERROR_FORMAT, "%s is damaged", name);
}

struct error *xz_unpack(const char *name, const void *packed, size_t size, byte_vec *out)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    TRY_ALLOC(lzma_stream_decoder(&stream, MAX_UNPACKED_BYTES, 0) == LZMA_OK);
    stream.next_in = packed;
    stream.avail_in = size;
    struct error *error = unpack_all(&stream, name, out);
    lzma_end(&stream);
    return error;
}
