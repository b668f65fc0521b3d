#include "decoder/decoder.h"
#include "tests/fuzz/targets.h"

enum {
    // Memory repeats the code in pages this small, so that any address is likely to meet some.
    PAGE_BYTES = 256,
    PAGE_KINDS = 4,
    HOLE = 3,       // the kind of page that has no code
    UNVERIFIED = 2, // and that whose code may be another build's
};

static const char origins[PAGE_KINDS];

static struct scope_choice choose_scope(void *context, const struct pe_context *pe,
                                        struct lookahead *lookahead)
{
    bool follows_time = pe->context_id & 1;
    if (follows_time)
        lookahead_bounds(lookahead);
    return (struct scope_choice){(const char *)context + pe->context_id % 2, follows_time,
                                 pe->context_id % 3 == 0};
}

static struct code_region find_code(void *context, const void *scope, uint64_t address)
{
    (void)scope;
    uint64_t start = address - address % PAGE_BYTES;
    uint64_t kind = address / PAGE_BYTES % PAGE_KINDS;
    enum gap_reason fault = kind == UNVERIFIED ? GAP_WRONG_CODE : GAP_BAD_PACKET;
    return (struct code_region){
        .start = start,
        .end = add_saturating(start, PAGE_BYTES),
        .bytes = kind == HOLE ? NULL : context,
        .fault = kind == HOLE ? GAP_MISSING_CODE : fault,
        .origin = &origins[kind],
    };
}

/** The layers above index by these numbers without a second look. */
static void check_output(const struct decoder_output *output)
{
    size_t next = 0;
    VEC_FOR (event, &output->events) {
        if (event->kind != FLOW_RANGES)
            continue;
        fuzz_require(event->first_range == next && event->range_count > 0 &&
                         event->range_count <= output->ranges.count - next,
                     "batches share out the ranges");
        for (; next < (size_t)event->first_range + event->range_count; next++) {
            const struct range *range = &output->ranges.items[next];
            fuzz_require(range->instructions > 0, "a range has instructions");
            fuzz_require(event->origin != &origins[HOLE] &&
                             event->origin == &origins[range->start / PAGE_BYTES % PAGE_KINDS] &&
                             range->start % PAGE_BYTES + range->size <= PAGE_BYTES,
                         "a range lies in the code of its batch");
        }
    }
    fuzz_require(next == output->ranges.count, "every range is in a batch");
}

static void decode(enum engine_kind engine, const struct decoder_input *input,
                   const struct decoder_host *host)
{
    AUTO(decoder_free) struct decoder *decoder = NULL;
    AUTO(error_free) struct error *error = decoder_new(engine, &decoder);
    struct decoder_output output = {0};
    if (!error)
        error = decoder_run(decoder, input, host, &output);
    if (!error)
        check_output(&output);
    decoder_output_free(&output);
}

void fuzz_decoder(const struct bundle *bundle)
{
    struct cursor words = bundle_find(bundle, "settings");
    struct trace_settings settings = {.protocol = cursor_u8(&words) % (PROTOCOL_PTM + 1)};
    settings.profile = cursor_u8(&words) % (PROFILE_V8M + 1);
    settings.config = cursor_u32(&words);
    settings.idr0 = cursor_u32(&words);
    settings.idr1 = cursor_u32(&words);
    settings.idr2 = cursor_u32(&words);
    settings.idr8 = cursor_u32(&words);
    settings.devarch = cursor_u32(&words);

    uint8_t page[PAGE_BYTES] = {0};
    struct cursor code = bundle_find(bundle, "code");
    for (size_t i = 0; code.left && i < PAGE_BYTES; i++)
        page[i] = code.at[i % code.left];

    struct cursor trace = bundle_find(bundle, "trace");
    struct decoder_input input = {
        .settings = &settings, .bytes = trace.at, .size = trace.left, .next_part = trace.left};
    struct decoder_host host = {page, choose_scope, find_code};
    decode(ENGINE_FAST, &input, &host);
    decode(ENGINE_OPENCSD, &input, &host);
}
