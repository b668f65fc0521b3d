#include "machine/packed.h"

#include <zstd.h>

static struct error *unpack_all(ZSTD_DCtx *context, ZSTD_inBuffer input, const char *name,
                                byte_vec *out)
{
    for (size_t left = 1; left > 0;) {
        TRY(unpacker_make_room(name, out));
        ZSTD_outBuffer room = {out->items + out->count, UNPACK_STEP_BYTES, 0};
        left = ZSTD_decompressStream(context, &room, &input);
        out->count += room.pos;
        if (ZSTD_isError(left) || (left && input.pos == input.size && room.pos < room.size))
            return error_new(ERROR_FORMAT, "%s is damaged", name);
    }
    return NULL;
}

struct error *zstd_unpack(const char *name, const void *packed, size_t size, byte_vec *out)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    TRY_ALLOC(context);
    struct error *error = unpack_all(context, (ZSTD_inBuffer){packed, size, 0}, name, out);
    ZSTD_freeDCtx(context);
    return error;
}
