// etmscope/decoder.h: decodes a caller's buffer part by part, so that the ranges that wait to be
// read stay few.
#include "api/convert.h"
#include "auxtrace/bare_buffer.h"
#include "auxtrace/frames.h"
#include "base/arena.h"
#include "base/table.h"

#include <etmscope/decoder.h>

#define PART_BYTES (32 * KIB)

ENDS_WITH(etmscope_decoder_options, trace_id);

struct etmscope_decoder {
    struct etmscope_decoder_options options;
    struct trace_settings settings;
    struct decoder *decoder;

    struct cursor frames; // those not yet unpacked
    byte_vec unpacked;
    struct cursor stream; // from the next part on
    bool follows_part;
    bool has_had_stream;
    size_t foreign_bytes; // what is lost if the frames hold no stream

    struct table contexts; // those of this part, which are the decoder's scopes
    struct arena context_storage;
    struct decoder_output output;
    size_t events_given;
    struct etmscope_step step;
    public_range_list ranges;
};

static const struct etmscope_context unknown_context = {.size = sizeof(unknown_context),
                                                        .exception_level = -1};

static struct scope_choice choose_scope(void *opaque, const struct pe_context *pe,
                                        struct lookahead *lookahead)
{
    (void)lookahead;
    struct etmscope_decoder *decoder = opaque;
    uint64_t ids = (uint64_t)pe->vmid << 32 | pe->context_id;
    uint64_t rest = table_key_pair(pe->exception_level, pe->has_vmid << 1 | pe->has_context_id);
    struct etmscope_context *context = table_get(&decoder->contexts, ids, rest);
    if (context)
        return (struct scope_choice){.scope = context};

    context = arena_alloc(&decoder->context_storage, sizeof(*context));
    if (!context || !table_put(&decoder->contexts, ids, rest, context))
        return (struct scope_choice){0};
    *context = (struct etmscope_context){
        .size = sizeof(*context),
        .exception_level = pe->exception_level,
        .context_id = pe->context_id,
        .vmid = pe->vmid,
        .has_context_id = pe->has_context_id,
        .has_vmid = pe->has_vmid,
    };
    return (struct scope_choice){.scope = context};
}

static void forget_contexts(struct etmscope_decoder *decoder)
{
    table_free(&decoder->contexts);
    arena_free(&decoder->context_storage);
}

static struct code_region find_code(void *opaque, const void *scope, uint64_t address)
{
    const struct etmscope_decoder_options *options = &((struct etmscope_decoder *)opaque)->options;
    struct etmscope_code code = {0};
    bool is_found = options->find_code(options->user, scope, address, &code);
    uint64_t end = add_saturating(code.start, code.size);
    if (!is_found || !code.bytes || address < code.start || address >= end)
        return (struct code_region){address, address + 1, NULL, GAP_MISSING_CODE, NULL};
    return (struct code_region){code.start, end, code.bytes, GAP_WRONG_CODE, NULL};
}

static struct error *read_settings(const struct etmscope_decoder_options *options,
                                   struct trace_settings *settings)
{
    struct bare_options bare = {0};
    for (const char *const *item = options->registers; item && *item; item++)
        TRY(bare_options_set_register(&bare, *item));
    if (options->core)
        TRY(bare_options_set_core(&bare, options->core));
    struct trace_unit unit = {0};
    TRY(bare_options_describe_unit(&bare, &unit));
    *settings = unit.settings;
    return NULL;
}

static struct error *set_up(struct etmscope_decoder *decoder,
                            const struct etmscope_decoder_options *given)
{
    struct etmscope_decoder_options *options = &decoder->options;
    TRY(sized_struct_read("etmscope_decoder_options", given, options, sizeof(*options)));
    if (!options->find_code)
        return error_new(ERROR_USAGE, "trace holds no code, so a decoder needs find_code");
    if (options->trace_id && !trace_id_is_source(options->trace_id))
        return error_new(ERROR_USAGE, "trace_id is %#x, but a source has one from 0x1 to 0x6f",
                         options->trace_id);
    TRY(read_settings(options, &decoder->settings));
    enum engine_kind engine = ENGINE_AUTO;
    TRY(engine_from_public(options->engine, &engine));
    TRY(engine_resolve(engine, &decoder->settings, &engine));
    return decoder_new(engine, &decoder->decoder);
}

struct etmscope_error *etmscope_decoder_new(const struct etmscope_decoder_options *options,
                                            struct etmscope_decoder **decoder)
{
    *decoder = calloc(1, sizeof(**decoder));
    struct error *error = *decoder ? set_up(*decoder, options) : error_no_memory();
    if (error)
        etmscope_decoder_free(TAKE(*decoder));
    return public_error(error);
}

void etmscope_decoder_free(struct etmscope_decoder *decoder)
{
    if (!decoder)
        return;
    decoder_free(decoder->decoder);
    decoder_output_free(&decoder->output);
    forget_contexts(decoder);
    VEC_FREE(&decoder->unpacked);
    VEC_FREE(&decoder->ranges);
    free(decoder);
}

void etmscope_decoder_start(struct etmscope_decoder *decoder, const void *trace, size_t size)
{
    struct cursor bytes = cursor_over(trace, trace ? size : 0);
    decoder->frames = decoder->options.trace_id ? bytes : (struct cursor){0};
    decoder->stream = decoder->options.trace_id ? (struct cursor){0} : bytes;
    decoder->follows_part = decoder->has_had_stream = false;
    decoder->foreign_bytes = decoder->frames.left;
    decoder->events_given = decoder->output.events.count = 0;
}

/** Takes the frames up to the next barrier, with which Linux marks where a sink wrapped. */
static struct error *unpack_stream(struct etmscope_decoder *decoder)
{
    const uint8_t *frames = decoder->frames.at;
    size_t left = decoder->frames.left / FRAME_BYTES;
    size_t count = 0;
    while (count < left && !frame_is_barrier(frames + count * FRAME_BYTES))
        count++;
    cursor_skip(&decoder->frames, min_u64(count + 1, left) * FRAME_BYTES);
    if (count == 0)
        return NULL;

    TRY_ALLOC(VEC_RESERVE(&decoder->unpacked, count * FRAME_BYTES));
    uint8_t id = TRACE_ID_NOT_YET_SEEN;
    size_t size = frames_extract(frames, count, (uint8_t)decoder->options.trace_id, &id,
                                 decoder->unpacked.items);
    decoder->stream = cursor_over(decoder->unpacked.items, size);
    decoder->follows_part = false;
    if (size && decoder->has_had_stream) {
        struct flow_event gap = {.kind = FLOW_GAP, .detail = GAP_LOST_DATA};
        TRY_ALLOC(VEC_PUSH(&decoder->output.events, gap));
    }
    decoder->has_had_stream |= size > 0;
    return NULL;
}

/** Or a wrong `trace_id` would look like a run in which nothing happened. */
static struct error *add_foreign_gap(struct etmscope_decoder *decoder)
{
    struct flow_event gap = {
        .kind = FLOW_GAP, .detail = GAP_UNKNOWN_ID, .size = decoder->foreign_bytes};
    decoder->foreign_bytes = 0;
    TRY_ALLOC(VEC_PUSH(&decoder->output.events, gap));
    return NULL;
}

static struct error *decode_part(struct etmscope_decoder *decoder)
{
    size_t left = decoder->stream.left;
    struct decoder_input input = {
        .settings = &decoder->settings,
        .bytes = decoder->stream.at,
        .size = left,
        .follows_part = decoder->follows_part,
        .next_part = left,
    };
    if (decoder_can_cut(&decoder->settings) && left > PART_BYTES) {
        input.next_part = decoder_find_sync(input.bytes, left, PART_BYTES);
        size_t end = decoder_find_sync(input.bytes, left, input.next_part + SYNC_BYTES);
        input.size = (size_t)min_u64(end + SYNC_BYTES, left);
    }
    cursor_skip(&decoder->stream, input.next_part);
    decoder->follows_part = true;
    forget_contexts(decoder);
    struct decoder_host host = {decoder, choose_scope, find_code};
    return decoder_run(decoder->decoder, &input, &host, &decoder->output);
}

static struct error *give_step(struct etmscope_decoder *decoder, const struct flow_event *flow)
{
    static const enum etmscope_step_kind kinds[] = {
        [FLOW_RANGES] = ETMSCOPE_STEP_RANGES,
        [FLOW_EXCEPTION] = ETMSCOPE_STEP_EXCEPTION,
        [FLOW_GAP] = ETMSCOPE_STEP_GAP,
        [FLOW_PAUSE] = ETMSCOPE_STEP_PAUSE,
        [FLOW_TIMESTAMP] = ETMSCOPE_STEP_TIMESTAMP,
        [FLOW_CYCLES] = ETMSCOPE_STEP_CYCLES,
    };
    struct etmscope_step *step = &decoder->step;
    *step = (struct etmscope_step){
        .size = sizeof(*step), .kind = kinds[flow->kind], .value = flow->value};
    if (flow->kind == FLOW_RANGES) {
        TRY(public_ranges_set(&decoder->ranges, &decoder->output.ranges.items[flow->first_range],
                              flow->range_count));
        step->ranges = decoder->ranges.items;
        step->range_count = decoder->ranges.count;
        step->instructions = flow->size;
    } else if (flow->kind == FLOW_EXCEPTION) {
        step->exception = flow->detail;
        step->exception_number = flow->exception_number;
    } else if (flow->kind == FLOW_GAP) {
        step->gap = flow->detail;
        step->lost_bytes = flow->size;
    } else {
        return NULL;
    }
    step->context = flow->scope ? flow->scope : &unknown_context;
    return NULL;
}

static struct error *find_step(struct etmscope_decoder *decoder, const struct etmscope_step **step)
{
    while (decoder->events_given == decoder->output.events.count) {
        decoder->events_given = decoder->output.events.count = 0;
        if (decoder->stream.left)
            TRY(decode_part(decoder));
        else if (decoder->frames.left >= FRAME_BYTES)
            TRY(unpack_stream(decoder));
        else if (decoder->foreign_bytes && !decoder->has_had_stream)
            TRY(add_foreign_gap(decoder));
        else
            return NULL;
    }
    TRY(give_step(decoder, &decoder->output.events.items[decoder->events_given++]));
    *step = &decoder->step;
    return NULL;
}

struct etmscope_error *etmscope_decoder_next(struct etmscope_decoder *decoder,
                                             const struct etmscope_step **step)
{
    *step = NULL;
    struct error *error = find_step(decoder, step);
    if (error)
        etmscope_decoder_start(decoder, NULL, 0);
    return public_error(error);
}
