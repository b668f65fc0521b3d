// Raw trace and the caller's own memory, through the public headers and the shared library.
#include "test-data/generator/encoder.h"
#include "test-data/generator/framer.h"
#include "tests/api/outcome.h"

#include <etmscope/etmscope.h>

enum {
    CODE_AT = 0x1000,
    TRACE_ID = 0x12,
};

// Two processes have different code at one address. Each is a loop that ends in b.ne.
static const uint32_t short_loop[] = {0xd503201f, 0x54ffffe1, 0xd503201f};
static const uint32_t long_loop[] = {0xd503201f, 0xd503201f, 0x54ffffc1};

static bool find_code(void *user, const struct etmscope_context *context, uint64_t address,
                      struct etmscope_code *code)
{
    (void)address; // the library must see for itself that a stretch does not hold it
    *code = (struct etmscope_code){CODE_AT, context->context_id == 7 ? short_loop : long_loop,
                                   sizeof(short_loop)};
    return context->context_id != *(const uint32_t *)user;
}

static struct etmscope_decoder *new_decoder(enum etmscope_engine engine, uint32_t trace_id)
{
    static const char *const registers[] = {"TRCCONFIGR=0x851", NULL}; // IDs, times and cycles
    static uint32_t process_without_code = 9;
    struct etmscope_decoder_options options = {
        .size = sizeof(options),
        .find_code = find_code,
        .user = &process_without_code,
        .registers = registers,
        .engine = engine,
        .trace_id = trace_id,
    };
    struct etmscope_decoder *decoder = NULL;
    assert_succeeds(etmscope_decoder_new(&options, &decoder));
    return decoder;
}

static void write_place(struct encoder *trace, uint64_t address, uint32_t context_id)
{
    encoder_address_with_context(
        trace, (struct encoder_address){.value = address},
        (struct encoder_context){.has_context_id = true, .context_id = context_id});
}

static void write_sync(struct encoder *trace, uint32_t context_id)
{
    encoder_async(trace);
    encoder_trace_info(trace, 4, 0);
    write_place(trace, CODE_AT, context_id);
}

static const struct etmscope_step *next_step(struct etmscope_decoder *decoder)
{
    const struct etmscope_step *step = NULL;
    assert_succeeds(etmscope_decoder_next(decoder, &step));
    return step;
}

static const struct etmscope_step *expect(struct etmscope_decoder *decoder,
                                          enum etmscope_step_kind kind)
{
    const struct etmscope_step *step = next_step(decoder);
    if (!step)
        fail_test("the steps end before one of kind %d", kind);
    assert_int_equal(step->kind, kind);
    assert_int_equal(step->size, sizeof(*step));
    assert_true(!step->context || step->context->size == sizeof(*step->context));
    return step;
}

static void check_story(struct etmscope_decoder *decoder)
{
    const struct etmscope_step *step = expect(decoder, ETMSCOPE_STEP_GAP);
    assert_true(step->gap == ETMSCOPE_GAP_UNSYNCED && step->lost_bytes == 2);
    step = expect(decoder, ETMSCOPE_STEP_RANGES);
    assert_true(step->context->has_context_id && step->context->context_id == 7);
    assert_true(step->context->exception_level == 0 && !step->context->has_vmid);
    assert_true(step->range_count == 3 && step->instructions == 5);
    assert_range(&step->ranges[0], CODE_AT, 2, ETMSCOPE_EXIT_JUMP, true);
    assert_range(&step->ranges[1], CODE_AT, 2, ETMSCOPE_EXIT_JUMP, false);
    assert_range(&step->ranges[2], CODE_AT + 8, 1, ETMSCOPE_EXIT_PLAIN, false);
    assert_true(step->ranges[1].is_conditional && !step->ranges[2].is_conditional);

    step = expect(decoder, ETMSCOPE_STEP_EXCEPTION);
    assert_true(step->exception == ETMSCOPE_EXCEPTION_INTERRUPT && step->value == CODE_AT + 12);
    assert_int_equal(step->exception_number, ENCODER_EXCEPTION_IRQ);
    assert_int_equal(expect(decoder, ETMSCOPE_STEP_TIMESTAMP)->value, 1234);
    expect(decoder, ETMSCOPE_STEP_PAUSE);

    step = expect(decoder, ETMSCOPE_STEP_RANGES);
    assert_int_equal(step->context->context_id, 8);
    assert_range(step->ranges, CODE_AT, 3, ETMSCOPE_EXIT_JUMP, true);
    assert_int_equal(expect(decoder, ETMSCOPE_STEP_CYCLES)->value, 50);
    assert_null(next_step(decoder));
}

static void code_follows_the_context(void **state)
{
    (void)state;
    struct encoder trace = {0};
    encoder_raw(&trace, "\xf7\x12", 2); // before the first sync point
    write_sync(&trace, 7);
    encoder_atoms(&trace, 0x1, 2);
    encoder_exception(&trace, ENCODER_EXCEPTION_IRQ, false);
    encoder_address(&trace, (struct encoder_address){.value = CODE_AT + 12});
    encoder_timestamp(&trace, 1234);
    encoder_trace_on(&trace);
    write_place(&trace, CODE_AT, 8);
    encoder_atoms(&trace, 0x1, 1);
    encoder_cycle_count(&trace, 50, 0);

    for (enum etmscope_engine engine = 0; engine <= ETMSCOPE_ENGINE_OPENCSD; engine++) {
        struct etmscope_decoder *decoder = new_decoder(engine, 0);
        assert_null(next_step(decoder));
        etmscope_decoder_start(decoder, trace.bytes.items, trace.bytes.count);
        expect(decoder, ETMSCOPE_STEP_GAP); // the rest is dropped
        etmscope_decoder_start(decoder, trace.bytes.items, trace.bytes.count);
        check_story(decoder);
        etmscope_decoder_start(decoder, NULL, 0);
        assert_null(next_step(decoder));
        etmscope_decoder_free(decoder);
    }
    encoder_free(&trace);
}

static void missing_code_is_a_gap(void **state)
{
    (void)state;
    static const struct {
        uint64_t address;
        uint32_t context_id;
    } places[] = {{CODE_AT, 9}, {CODE_AT - 4, 7}, {CODE_AT + 12, 7}, {UINT64_MAX - 3, 7}};
    struct etmscope_decoder *decoder = new_decoder(ETMSCOPE_ENGINE_AUTO, 0);
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        struct encoder trace = {0};
        write_sync(&trace, 7);
        write_place(&trace, places[i].address, places[i].context_id);
        encoder_atoms(&trace, 0x1, 1);
        etmscope_decoder_start(decoder, trace.bytes.items, trace.bytes.count);
        const struct etmscope_step *step = expect(decoder, ETMSCOPE_STEP_GAP);
        assert_true(step->gap == ETMSCOPE_GAP_MISSING_CODE && step->value == places[i].address);
        assert_int_equal(step->context->context_id, places[i].context_id);
        assert_null(next_step(decoder));
        encoder_free(&trace);
    }
    etmscope_decoder_free(decoder);
}

static void a_buffer_with_no_sync_point_is_a_gap(void **state)
{
    (void)state;
    for (enum etmscope_engine engine = 0; engine <= ETMSCOPE_ENGINE_OPENCSD; engine++) {
        struct etmscope_decoder *decoder = new_decoder(engine, 0);
        etmscope_decoder_start(decoder, "\xf7\xf7\xf6", 3);
        const struct etmscope_step *step = expect(decoder, ETMSCOPE_STEP_GAP);
        assert_true(step->gap == ETMSCOPE_GAP_UNSYNCED && step->lost_bytes == 3);
        assert_null(next_step(decoder));
        etmscope_decoder_free(decoder);
    }
}

static void a_long_buffer_comes_in_parts(void **state)
{
    (void)state;
    enum {
        SYNCS = 200,
        ATOMS = 1000
    };
    struct encoder trace = {0};
    for (unsigned sync = 0; sync < SYNCS; sync++) {
        write_sync(&trace, 7);
        for (unsigned i = 0; i < ATOMS; i++)
            encoder_atoms(&trace, 0x1, 1);
    }
    struct etmscope_decoder *decoder = new_decoder(ETMSCOPE_ENGINE_AUTO, 0);
    etmscope_decoder_start(decoder, trace.bytes.items, trace.bytes.count);
    uint64_t instructions = 0;
    for (const struct etmscope_step *step; (step = next_step(decoder));) {
        assert_int_equal(step->kind, ETMSCOPE_STEP_RANGES);
        assert_in_range(step->range_count, 1, SYNCS * ATOMS / 4);
        instructions += step->instructions;
    }
    assert_int_equal(instructions, 2 * SYNCS * ATOMS);
    etmscope_decoder_free(decoder);
    encoder_free(&trace);
}

static void frames_give_one_source(void **state)
{
    (void)state;
    struct encoder wanted = {0};
    struct encoder other = {0};
    write_sync(&wanted, 7);
    encoder_atoms(&wanted, 0x7, 3);
    write_sync(&other, 8);
    encoder_atoms(&other, 0x1, 1);
    struct framer frames = {0};
    for (int wraps = 0; wraps < 2; wraps++) {
        framer_barrier(&frames);
        framer_write(&frames, TRACE_ID, wanted.bytes.items, 5);
        framer_write(&frames, TRACE_ID + 1, other.bytes.items, other.bytes.count);
        framer_write(&frames, TRACE_ID, wanted.bytes.items + 5, wanted.bytes.count - 5);
    }
    framer_flush(&frames);

    struct etmscope_decoder *decoder = new_decoder(ETMSCOPE_ENGINE_AUTO, TRACE_ID);
    etmscope_decoder_start(decoder, frames.bytes.items, frames.bytes.count);
    assert_int_equal(expect(decoder, ETMSCOPE_STEP_RANGES)->instructions, 6);
    const struct etmscope_step *step = expect(decoder, ETMSCOPE_STEP_GAP);
    assert_true(step->gap == ETMSCOPE_GAP_LOST_DATA && step->context->exception_level == -1);
    assert_int_equal(expect(decoder, ETMSCOPE_STEP_RANGES)->instructions, 6);
    assert_null(next_step(decoder));
    etmscope_decoder_free(decoder);

    decoder = new_decoder(ETMSCOPE_ENGINE_AUTO, TRACE_ID + 2);
    etmscope_decoder_start(decoder, frames.bytes.items, frames.bytes.count);
    step = expect(decoder, ETMSCOPE_STEP_GAP);
    assert_true(step->gap == ETMSCOPE_GAP_UNKNOWN_ID && step->lost_bytes == frames.bytes.count);
    assert_null(next_step(decoder));
    etmscope_decoder_free(decoder);
    framer_free(&frames);
    encoder_free(&other);
    encoder_free(&wanted);
}

static void mistakes_are_errors(void **state)
{
    (void)state;
    static const char *const misspelt[] = {"TRCCONFIG=1", NULL};
    static const char *const etmv3[] = {"ETMCR=0", NULL};
    static const struct {
        struct etmscope_decoder_options options;
        const char *part;
    } rows[] = {
        {{.find_code = NULL}, "find_code"},
        {{.find_code = find_code, .trace_id = 0x70}, "0x70"},
        {{.find_code = find_code, .registers = misspelt}, "TRCCONFIGR"},
        {{.find_code = find_code, .core = "Z80"}, "Z80"},
        {{.find_code = find_code, .registers = etmv3, .engine = ETMSCOPE_ENGINE_FAST}, "ETMv3"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct etmscope_decoder_options options = rows[i].options;
        options.size = sizeof(options);
        struct etmscope_decoder *decoder = NULL;
        assert_fails(etmscope_decoder_new(&options, &decoder), ETMSCOPE_ERROR_USAGE, rows[i].part);
        assert_null(decoder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_follows_the_context),
        cmocka_unit_test(missing_code_is_a_gap),
        cmocka_unit_test(a_long_buffer_comes_in_parts),
        cmocka_unit_test(frames_give_one_source),
        cmocka_unit_test(a_buffer_with_no_sync_point_is_a_gap),
        cmocka_unit_test(mistakes_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
