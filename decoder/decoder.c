#include "decoder/decoder.h"

#include "decoder/part.h"

/** OpenCSD's offsets have 32 bits. */
#define MAX_PART_BYTES (2047 * MIB)

struct decoder {
    enum engine_kind wanted;
    struct engine *fast;
    struct engine *opencsd;
    struct packet_reader reader;
    struct lookahead lookahead;
    struct flow flow;
};

struct error *decoder_new(enum engine_kind engine, struct decoder **out)
{
    struct decoder *decoder = calloc(1, sizeof(*decoder));
    TRY_ALLOC(decoder);
    decoder->wanted = engine;
    decoder->fast = fast_engine_new();
    decoder->opencsd = opencsd_engine_new();
    if (!decoder->fast || !decoder->opencsd) {
        decoder_free(decoder);
        return error_no_memory();
    }
    *out = decoder;
    return NULL;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->fast)
        decoder->fast->free(decoder->fast);
    if (decoder->opencsd)
        decoder->opencsd->free(decoder->opencsd);
    packet_reader_free(&decoder->reader);
    lookahead_free(&decoder->lookahead);
    free(decoder);
}

void decoder_output_free(struct decoder_output *output)
{
    VEC_FREE(&output->ranges);
    VEC_FREE(&output->events);
}

const char *engine_name(enum engine_kind engine)
{
    static const char *const names[] = {"auto", "fast", "opencsd"};
    return names[engine];
}

struct error *engine_resolve(enum engine_kind wanted, const struct trace_settings *settings,
                             enum engine_kind *engine)
{
    bool can_be_fast = settings_are_etmv4(settings);
    if (wanted == ENGINE_FAST && !can_be_fast)
        return error_new(ERROR_USAGE,
                         "the fast engine decodes ETMv4 and ETE, but this trace is %s; leave "
                         "--engine out",
                         trace_protocol_name(settings->protocol));
    *engine = can_be_fast && wanted != ENGINE_OPENCSD ? ENGINE_FAST : ENGINE_OPENCSD;
    return NULL;
}

bool decoder_can_cut(const struct trace_settings *settings)
{
    // What is uncommitted at a cut would be committed only in the next part.
    return settings_are_etmv4(settings) && settings->idr8 == 0;
}

static struct error *begin_input(struct decoder *decoder, const struct decoder_input *input)
{
    if (input->size > MAX_PART_BYTES)
        return error_new(ERROR_UNSUPPORTED,
                         "%zu bytes of one CPU's trace have no sync point at which to cut them; "
                         "the limit is %zu MiB",
                         input->size, MAX_PART_BYTES / MIB);
    return lookahead_begin(&decoder->lookahead, input);
}

struct error *decoder_run(struct decoder *decoder, const struct decoder_input *input,
                          const struct decoder_host *host, struct decoder_output *output)
{
    enum engine_kind kind = ENGINE_AUTO;
    TRY(engine_resolve(decoder->wanted, input->settings, &kind));
    struct engine *engine = kind == ENGINE_FAST ? decoder->fast : decoder->opencsd;

    TRY(begin_input(decoder, input));
    flow_begin(&decoder->flow, input, host, &decoder->lookahead, output);
    TRY(engine->begin(engine, input, &decoder->flow));
    if (settings_are_etmv4(input->settings))
        TRY(part_decode(input, &decoder->reader, engine, &decoder->flow));
    else
        opencsd_engine_decode_legacy(engine);
    flow_close_batch(&decoder->flow);
    if (decoder->flow.is_out_of_memory || decoder->lookahead.is_out_of_memory)
        return error_new(ERROR_NO_MEMORY,
                         "out of memory while decoding %zu bytes of trace that cannot be cut into "
                         "parts; allow more memory, or record with a smaller buffer",
                         input->size);
    return NULL;
}

struct error *decoder_find_timestamp(struct decoder *decoder, const struct decoder_input *input,
                                     enum stream_end which, uint64_t *timestamp)
{
    TRY(begin_input(decoder, input));
    *timestamp = lookahead_find_timestamp(&decoder->lookahead, which);
    TRY_ALLOC(!decoder->lookahead.is_out_of_memory);
    return NULL;
}
