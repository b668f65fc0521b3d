#include "machine/packed.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16 // the 16 asks for gzip's header
};

struct error *unpacker_make_room(const char *name, byte_vec *out)
{
    if (out->count + UNPACK_STEP_BYTES > UNPACKED_MAX_BYTES)
        return error_new(ERROR_UNSUPPORTED, "%s unpacks to more than the limit of %zu MiB", name,
                         UNPACKED_MAX_BYTES / MIB);
    TRY_ALLOC(VEC_RESERVE(out, UNPACK_STEP_BYTES));
    return NULL;
}

static struct error *inflate_all(z_stream *stream, const char *name, byte_vec *out)
{
    int status = Z_OK;
    while (status == Z_OK) {
        TRY(unpacker_make_room(name, out));
        stream->next_out = out->items + out->count;
        stream->avail_out = UNPACK_STEP_BYTES;
        status = inflate(stream, Z_NO_FLUSH);
        out->count += UNPACK_STEP_BYTES - stream->avail_out;
    }
    return status == Z_STREAM_END ? NULL : error_new(ERROR_FORMAT, "%s is damaged", name);
}

static struct error *gzip_unpack(const char *name, const void *packed, size_t size, byte_vec *out)
{
    z_stream stream = {.next_in = packed, .avail_in = (uInt)min_u64(size, UINT_MAX)};
    TRY_ALLOC(inflateInit2(&stream, GZIP_WINDOW_BITS) == Z_OK);
    struct error *error = inflate_all(&stream, name, out);
    inflateEnd(&stream);
    return error;
}

unpacker_fn *unpacker_for(const void *packed, size_t size)
{
    static const struct {
        const char *magic;
        unpacker_fn *unpack;
    } kinds[] = {
        {"\x1f\x8b", gzip_unpack}, {"\3757zXZ", xz_unpack}, {"\x28\xb5\x2f\xfd", zstd_unpack}};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        size_t length = strlen(kinds[i].magic);
        if (size >= length && memcmp(packed, kinds[i].magic, length) == 0)
            return kinds[i].unpack;
    }
    return NULL;
}
