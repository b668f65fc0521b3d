// Random programs, encoded and decoded, give back what ran; and damage to their trace costs only
// what lies near it. With either engine, and the same seeds each time.
#include "base/packer.h"
#include "tests/properties/random_story.h"
#include "tests/support/testing.h"

#include <inttypes.h>

enum {
    SEEDS = 1000,
    DAMAGED_PERIOD = 2,
    // Damage may show only at the next sync point's address, and cost that period too.
    FIRST_SAFE_PERIOD = DAMAGED_PERIOD + 2,
    LEGACY_ATOMS = 20,
};

static const enum engine_kind engines[] = {ENGINE_FAST, ENGINE_OPENCSD};

static struct scope_choice choose_scope(void *context, const struct pe_context *pe,
                                        struct lookahead *lookahead)
{
    (void)pe, (void)lookahead;
    return (struct scope_choice){.scope = context};
}

static struct code_region find_code(void *context, const void *scope, uint64_t address)
{
    (void)scope;
    const struct random_story *story = context;
    if (address - CODE_ADDRESS >= sizeof(story->code))
        return (struct code_region){address, address + 1, .fault = GAP_MISSING_CODE};
    return (struct code_region){CODE_ADDRESS, CODE_ADDRESS + sizeof(story->code), story->code,
                                GAP_BAD_PACKET, story};
}

/** Returns the number of gaps. */
static size_t decode(struct random_story *story, enum engine_kind engine, step_list *steps)
{
    AUTO(decoder_free) struct decoder *decoder = NULL;
    assert_no_error(decoder_new(engine, &decoder));
    const byte_vec *bytes = &story->trace.bytes;
    struct decoder_input input = {&story->settings, bytes->items, bytes->count,
                                  .next_part = bytes->count};
    struct decoder_output output = {0};
    assert_no_error(decoder_run(decoder, &input,
                                &(struct decoder_host){story, choose_scope, find_code}, &output));
    VEC_FOR (range, &output.ranges) {
        const uint8_t *code = story->code + (range->start - CODE_ADDRESS);
        for (uint32_t i = 0; i < range->instructions; i++)
            assert_true(
                VEC_PUSH(steps, range_address_of(range, code, i) +
                                    (i + 1 == range->instructions && range_is_taken(range))));
    }
    size_t gaps = 0;
    VEC_FOR (event, &output.events)
        gaps += event->kind == FLOW_GAP;
    decoder_output_free(&output);
    return gaps;
}

static bool steps_equal(const uint64_t *a, const uint64_t *b, size_t count)
{
    return a && b && memcmp(a, b, count * sizeof(*a)) == 0;
}

static void check_whole(struct random_story *story, enum engine_kind engine, uint64_t seed)
{
    step_list steps = {0};
    size_t gaps = decode(story, engine, &steps);
    if (gaps || steps.count != story->steps.count ||
        !steps_equal(steps.items, story->steps.items, steps.count))
        fail_test("seed %" PRIu64 ", engine %s: %zu gaps, and %zu instructions for %zu", seed,
                  engine_name(engine), gaps, steps.count, story->steps.count);
    VEC_FREE(&steps);
}

static void check_around_damage(struct random_story *story, enum engine_kind engine, uint64_t seed)
{
    step_list steps = {0};
    decode(story, engine, &steps);
    const step_list *truth = &story->steps;
    size_t before = story->syncs[DAMAGED_PERIOD].steps_before;
    size_t after = truth->count - story->syncs[FIRST_SAFE_PERIOD].steps_before;
    if (steps.count < before + after || !steps_equal(steps.items, truth->items, before) ||
        !steps_equal(steps.items + steps.count - after, truth->items + truth->count - after, after))
        fail_test("seed %" PRIu64 ", engine %s: sound trace is lost", seed, engine_name(engine));
    VEC_FREE(&steps);
}

static void damage(struct random_story *story, uint64_t seed)
{
    size_t start = story->syncs[DAMAGED_PERIOD].offset;
    uint32_t size = (uint32_t)(story->syncs[DAMAGED_PERIOD + 1].offset - start);
    for (uint32_t count = 1 + random_below(&seed, 8); count > 0; count--) {
        uint8_t *byte = &story->trace.bytes.items[start + random_below(&seed, size)];
        *byte = (uint8_t)random_below(&seed, UINT8_MAX + 1);
    }
}

static void random_programs_give_back_what_ran(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct random_story story;
        random_story_make(&story, seed);
        for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
            check_whole(&story, engines[i], seed);
        random_story_free(&story);
    }
}

static void damage_costs_only_what_is_near(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct random_story story;
        random_story_make(&story, seed);
        damage(&story, seed);
        for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
            check_around_damage(&story, engines[i], seed);
        random_story_free(&story);
    }
}

/** Each period spins at a branch of its own, in A32: a sync point, an address, and atoms. */
static void make_legacy_story(struct random_story *story, bool is_ptm)
{
    *story = (struct random_story){.settings = {is_ptm ? PROTOCOL_PTM : PROTOCOL_ETMV3,
                                                .idr1 = is_ptm ? 0x411cf312 : 0x410cf250}};
    const uint32_t branch_to_itself = htole32(0xeafffffe);
    for (size_t at = 0; at < sizeof(story->code); at += sizeof(uint32_t))
        memcpy(story->code + at, &branch_to_itself, sizeof(uint32_t));
    struct packer trace = {0};
    for (uint32_t period = 0; period < STORY_PERIODS; period++) {
        uint32_t address = CODE_ADDRESS + period * (uint32_t)sizeof(uint32_t);
        story->syncs[period].offset = trace.bytes.count;
        story->syncs[period].steps_before = story->steps.count;
        pack_bytes(&trace, (uint8_t[]){0, 0, 0, 0, 0, 0x80, 0x08, 0x21}, is_ptm ? 7 : 8);
        pack_u32(&trace, address);
        pack_bytes(&trace, &(uint8_t){0x21}, is_ptm); // PTM has the state after the address
        for (size_t i = 0; i < LEGACY_ATOMS; i++) {
            pack_u8(&trace, 0x84); // one E atom, in both
            assert_true(VEC_PUSH(&story->steps, address + 1));
        }
    }
    assert_false(trace.failed);
    story->trace.bytes = trace.bytes;
}

static void so_it_is_with_etmv3_and_ptm(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct random_story story;
        make_legacy_story(&story, seed % 2);
        check_whole(&story, ENGINE_OPENCSD, seed);
        damage(&story, seed);
        check_around_damage(&story, ENGINE_OPENCSD, seed);
        random_story_free(&story);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_give_back_what_ran),
        cmocka_unit_test(damage_costs_only_what_is_near),
        cmocka_unit_test(so_it_is_with_etmv3_and_ptm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
