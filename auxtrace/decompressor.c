#include "auxtrace/decompressor.h"

#include <zstd.h>

struct decompressor {
    const char *name;
    ZSTD_DCtx *context;
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint8_t buffer[ZSTD_BLOCKSIZE_MAX];
};

struct error *decompressor_new(const char *name, struct decompressor **out)
{
    struct decompressor *decompressor = calloc(1, sizeof(*decompressor));
    TRY_ALLOC(decompressor);
    decompressor->name = name;
    decompressor->context = ZSTD_createDCtx();
    if (!decompressor->context) {
        free(decompressor);
        return error_no_memory();
    }
    *out = decompressor;
    return NULL;
}

void decompressor_restart(struct decompressor *decompressor)
{
    ZSTD_DCtx_reset(decompressor->context, ZSTD_reset_session_only);
}

struct error *decompressor_feed(struct decompressor *decompressor, struct cursor input,
                                struct source *spool, bool *is_damaged)
{
    ZSTD_inBuffer in = {input.at, input.left, 0};
    decompressor->bytes_in += input.left;
    for (bool has_more = in.size > 0; has_more;) {
        ZSTD_outBuffer out = {decompressor->buffer, sizeof(decompressor->buffer), 0};
        if (ZSTD_isError(ZSTD_decompressStream(decompressor->context, &out, &in))) {
            *is_damaged = true;
            return NULL;
        }
        decompressor->bytes_out += out.pos;
        if (decompressor->bytes_out > expansion_limit(decompressor->bytes_in))
            return error_expands_too_far(decompressor->name);
        TRY(source_append(spool, out.dst, out.pos));
        has_more = in.pos < in.size || out.pos == out.size;
    }
    return NULL;
}

void decompressor_free(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    ZSTD_freeDCtx(decompressor->context);
    free(decompressor);
}
