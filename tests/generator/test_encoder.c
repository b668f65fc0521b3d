// The encoder and the framer against bytes worked out from the ETMv4, ETE and CoreSight formats.
#include "test-data/generator/encoder.h"
#include "test-data/generator/framer.h"
#include "tests/support/testing.h"

/** Checks all that an encoder or framer wrote since the last check. */
#define assert_wrote(writer, ...)                                                                  \
    do {                                                                                           \
        static const uint8_t expected_[] = {__VA_ARGS__};                                          \
        assert_false((writer)->failed);                                                            \
        assert_int_equal((writer)->bytes.count, sizeof(expected_));                                \
        assert_memory_equal((writer)->bytes.items, expected_, sizeof(expected_));                  \
        (writer)->bytes.count = 0;                                                                 \
    } while (0)

static struct encoder_address is0(uint64_t value)
{
    return (struct encoder_address){.value = value};
}

static struct encoder_address is1(uint64_t value)
{
    return (struct encoder_address){.value = value, .thumb = true};
}

/** @letters are E and N, oldest first. */
static void write_atoms(struct encoder *encoder, const char *letters)
{
    uint64_t atoms = 0;
    unsigned count = 0;
    for (; letters[count]; count++)
        atoms |= (uint64_t)(letters[count] == 'E') << count;
    encoder_atoms(encoder, atoms, count);
}

static void packets_without_fields(void **state)
{
    struct encoder *encoder = *state;
    encoder_async(encoder);
    assert_wrote(encoder, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80);
    encoder_trace_on(encoder);
    encoder_exception_return(encoder);
    encoder_ignore(encoder);
    assert_wrote(encoder, 0x04, 0x07, 0x70);
    encoder_overflow(encoder);
    encoder_discard(encoder);
    assert_wrote(encoder, 0x00, 0x05, 0x00, 0x03);
    encoder_transaction_start(encoder);
    encoder_transaction_commit(encoder);
    encoder_transaction_fail(encoder);
    assert_wrote(encoder, 0x0a, 0x0b, 0x06, 0x31, 0x70);
    encoder_raw(encoder, "\x08\xff", 2);
    assert_wrote(encoder, 0x08, 0xff);
}

static void trace_info_has_only_the_sections_in_use(void **state)
{
    struct encoder *encoder = *state;
    encoder_trace_info(encoder, 0, 0);
    assert_wrote(encoder, 0x01, 0x01, 0x00);
    encoder_trace_info(encoder, 256, 0);
    assert_wrote(encoder, 0x01, 0x09, 0x01, 0x80, 0x02);
    encoder_trace_info(encoder, 4, 3);
    assert_wrote(encoder, 0x01, 0x0d, 0x01, 0x03, 0x04);
}

static void context_has_the_vmid_before_the_context_id(void **state)
{
    struct encoder *encoder = *state;
    encoder_context(encoder, (struct encoder_context){.el = 2});
    assert_wrote(encoder, 0x81, 0x32);
    encoder_context(encoder, (struct encoder_context){.el = 1, .aarch32 = true, .secure = true});
    assert_wrote(encoder, 0x81, 0x01);
    struct encoder_context both = {
        .has_context_id = true, .context_id = 0x1234, .has_vmid = true, .vmid = 0x40d03};
    encoder_context(encoder, both);
    assert_wrote(encoder, 0x81, 0xf0, 0x03, 0x0d, 0x04, 0x00, 0x34, 0x12, 0x00, 0x00);
}

static void address_takes_the_shortest_form(void **state)
{
    struct encoder *encoder = *state;
    encoder_address(encoder, is0(0x400570));
    assert_wrote(encoder, 0x9a, 0x5c, 0x02, 0x40, 0x00);
    encoder_address(encoder, is0(0x400404)); // only bits 8:2 change
    assert_wrote(encoder, 0x95, 0x01);
    encoder_address(encoder, is0(0x41f694)); // bits 16:2
    assert_wrote(encoder, 0x95, 0xa5, 0xfb);
    encoder_address(encoder, is0(0x43f694)); // bit 17
    assert_wrote(encoder, 0x9a, 0x25, 0x7b, 0x43, 0x00);
    encoder_address(encoder, is0(0xffff800008082c00));
    assert_wrote(encoder, 0x9d, 0x00, 0x16, 0x08, 0x08, 0x00, 0x80, 0xff, 0xff);
}

static void thumb_address_is_in_halfwords(void **state)
{
    struct encoder *encoder = *state;
    encoder_address(encoder, is1(0x1a2b6));
    assert_wrote(encoder, 0x9b, 0x5b, 0xa2, 0x01, 0x00);
    encoder_address(encoder, is1(0x1a202));
    assert_wrote(encoder, 0x96, 0x01);
    encoder_address(encoder, is1(0x1a304));
    assert_wrote(encoder, 0x96, 0x82, 0xa3);
    encoder_address(encoder, is0(0x1a304)); // no exact match, as the instruction set differs
    assert_wrote(encoder, 0x95, 0x41);
}

static void exact_match_enters_the_history_again(void **state)
{
    struct encoder *encoder = *state;
    encoder_address(encoder, is0(0x10));
    encoder_address(encoder, is0(0x20));
    encoder_address(encoder, is0(0x30));
    assert_wrote(encoder, 0x95, 0x04, 0x95, 0x08, 0x95, 0x0c);
    encoder_address(encoder, is0(0x10)); // gives 10 30 20
    encoder_address(encoder, is0(0x30)); // gives 30 10 30
    encoder_address(encoder, is0(0x30));
    assert_wrote(encoder, 0x92, 0x91, 0x90);
    encoder_address(encoder, is0(0x20));
    assert_wrote(encoder, 0x95, 0x08);
    encoder_trace_info(encoder, 0, 0);
    encoder_address(encoder, is0(0x20));
    assert_wrote(encoder, 0x01, 0x01, 0x00, 0x95, 0x08);
}

static void upper_half_is_inherited_only_in_aarch64(void **state)
{
    struct encoder *encoder = *state;
    encoder_address(encoder, is0(0x5500000000));
    encoder_address(encoder, is0(0x5501000000));
    assert_wrote(encoder, 0x9d, 0, 0, 0, 0, 0x55, 0, 0, 0, 0x9d, 0, 0, 0, 1, 0x55, 0, 0, 0);
    encoder_context(encoder, (struct encoder_context){0});
    encoder_address(encoder, is0(0x5502000000));
    assert_wrote(encoder, 0x81, 0x30, 0x9a, 0, 0, 0, 2);
}

static void address_with_context_is_always_long(void **state)
{
    struct encoder *encoder = *state;
    struct encoder_context thread = {.has_context_id = true, .context_id = 7};
    encoder_address_with_context(encoder, is0(0x10), thread);
    assert_wrote(encoder, 0x82, 0x04, 0, 0, 0, 0xb0, 7, 0, 0, 0);
    encoder_address_with_context(encoder, is1(0x10), (struct encoder_context){.aarch32 = true});
    assert_wrote(encoder, 0x83, 0x08, 0, 0, 0, 0x20);
    encoder_address_with_context(encoder, is0(0xffff800008082c00),
                                 (struct encoder_context){.el = 2});
    assert_wrote(encoder, 0x85, 0x00, 0x16, 0x08, 0x08, 0x00, 0x80, 0xff, 0xff, 0x32);
}

static void source_address_and_q_share_the_history(void **state)
{
    struct encoder *encoder = *state;
    encoder_source_address(encoder, is0(0x400000));
    encoder_source_address(encoder, is0(0x400008));
    encoder_source_address(encoder, is0(0x400000));
    assert_wrote(encoder, 0xb6, 0, 0, 0x40, 0, 0xb4, 0x02, 0xb1);
    encoder_q(encoder, 5, is0(0x400008));
    encoder_q(encoder, 200, is0(0x400010));
    encoder_q(encoder, 1, is0(0x800000));
    assert_wrote(encoder, 0xa1, 5, 0xa5, 0x04, 0xc8, 0x01, 0xaa, 0, 0, 0x80, 0, 1);
    encoder_q(encoder, 2, is0(0x100000000));
    encoder_q_uncounted(encoder);
    assert_wrote(encoder, 0xac, 2, 0x9d, 0, 0, 0, 0, 1, 0, 0, 0, 0xaf);
    encoder_source_address(encoder, is0(0x200000000));
    assert_wrote(encoder, 0xb8, 0, 0, 0, 0, 2, 0, 0, 0);
}

static void atoms_use_every_format(void **state)
{
    static const struct {
        const char *atoms;
        uint8_t header;
    } cases[] = {
        {"N", 0xf6},     {"E", 0xf7},       {"EN", 0xd9},    {"NE", 0xda},    {"ENN", 0xf9},
        {"EEE", 0xff},   {"NEEE", 0xdc},    {"NNNN", 0xdd},  {"NENE", 0xde},  {"ENEN", 0xdf},
        {"NEEEE", 0xf5}, {"NNNNN", 0xd5},   {"NENEN", 0xd6}, {"ENENE", 0xd7}, {"EEEE", 0xc0},
        {"EEEN", 0xe0},  {"EEEEEEN", 0xe3},
    };
    struct encoder *encoder = *state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        write_atoms(encoder, cases[i].atoms);
        assert_int_equal(encoder->bytes.count, i + 1);
        assert_int_equal(encoder->bytes.items[i], cases[i].header);
    }
}

static void many_atoms_take_several_packets(void **state)
{
    struct encoder *encoder = *state;
    write_atoms(encoder, "NNENNNNNE");
    assert_wrote(encoder, 0xfc, 0xd5, 0xf7);
    encoder_atoms(encoder, UINT64_MAX, 64); // 24 + 24 + 16
    assert_wrote(encoder, 0xd4, 0xd4, 0xcc);
}

static void exception_says_what_its_address_means(void **state)
{
    struct encoder *encoder = *state;
    encoder_exception(encoder, ENCODER_EXCEPTION_CALL, false);
    assert_wrote(encoder, 0x06, 0x05);
    encoder_exception(encoder, ENCODER_EXCEPTION_IRQ, true);
    assert_wrote(encoder, 0x06, 0x5c);
    encoder_exception(encoder, 0x208, false);
    assert_wrote(encoder, 0x06, 0x91, 0x10);
}

static void timestamp_has_only_the_bits_that_changed(void **state)
{
    struct encoder *encoder = *state;
    encoder_timestamp(encoder, 0xff00000000000081);
    assert_wrote(encoder, 0x02, 0x81, 0x81, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0xff);
    encoder_timestamp(encoder, 0xff000000000000ff);
    assert_wrote(encoder, 0x02, 0x7f);
    encoder_timestamp_with_cycles(encoder, 0xff00000000000100, 300);
    assert_wrote(encoder, 0x03, 0x80, 0x02, 0xac, 0x02);
    encoder_trace_info(encoder, 0, 0);
    encoder_timestamp(encoder, 0xff00000000000100);
    assert_wrote(encoder, 0x01, 0x01, 0x00, 0x02, 0x80, 0x82, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80,
                 0xff);
}

static void cycle_count_is_relative_to_the_threshold(void **state)
{
    struct encoder *encoder = *state;
    encoder_trace_info(encoder, 256, 0);
    encoder->bytes.count = 0;
    encoder_cycle_count(encoder, 259, 0);
    encoder_cycle_count(encoder, 271, 0);
    encoder_cycle_count(encoder, 456, 0);
    encoder_cycle_count(encoder, 0, 0);
    assert_wrote(encoder, 0x13, 0x0d, 0xff, 0x0e, 0xc8, 0x01, 0x0f);

    encoder->commits_in_cycle_counts = true;
    encoder_cycle_count(encoder, 257, 4);
    encoder_cycle_count(encoder, 257, 5);
    encoder_cycle_count(encoder, 257, 0);
    encoder_cycle_count(encoder, 0, 2);
    assert_wrote(encoder, 0x1d, 0x0c, 0x41, 0x0e, 0x00, 0x01, 0x0f, 0x02);
}

static void speculation_is_resolved(void **state)
{
    struct encoder *encoder = *state;
    encoder_commit(encoder, 130);
    encoder_cancel(encoder, 2, false);
    encoder_cancel(encoder, 1, true);
    encoder_mispredict(encoder);
    assert_wrote(encoder, 0x2d, 0x82, 0x01, 0x2e, 0x02, 0x2f, 0x01, 0x30);
}

static void frame_keeps_low_bits_of_even_bytes_in_its_last(void **state)
{
    struct framer *framer = *state;
    framer_write(framer, 0x10, "\x01\x03\x05\x06\x07\x09\x0a\x0c\x0d\x0e\x0f\x10\x11\x13", 14);
    assert_wrote(framer, 0x21, 0x01, 0x02, 0x05, 0x06, 0x07, 0x08, 0x0a, 0x0c, 0x0d, 0x0e, 0x0f,
                 0x10, 0x11, 0x12, 0x8a);
    framer_write(framer, 0x10, "\x41\x42", 2); // the ID carries over
    framer_flush(framer);
    assert_wrote(framer, 0x40, 0x42, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x01);
}

static void id_change_at_an_odd_byte_is_delayed(void **state)
{
    struct framer *framer = *state;
    framer_write(framer, 0x10, "\xa0\xa1", 2);
    framer_write(framer, 0x12, "\xb0\xb2\xb3", 3);
    framer_write(framer, 0x14, "\xc0", 1);
    framer_flush(framer);
    assert_wrote(framer, 0x21, 0xa0, 0x25, 0xa1, 0xb0, 0xb2, 0x29, 0xb3, 0x01, 0xc0, 0, 0, 0, 0, 0,
                 0x1a);
}

static void id_in_the_last_place_applies_to_the_next_frame(void **state)
{
    struct framer *framer = *state;
    framer_write(framer, 0x10, "\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02", 13);
    framer_write(framer, 0x12, "\x04\x04", 2);
    assert_wrote(framer, 0x21, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 0x25, 0);
    framer_flush(framer);
    assert_wrote(framer, 4, 4, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

static void id_is_given_again_after_a_barrier(void **state)
{
    struct framer *framer = *state;
    framer_write(framer, 0x10, "\x02", 1);
    framer_barrier(framer);
    assert_wrote(framer, 0x21, 2, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff,
                 0x7f, 0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f);
    framer_write(framer, 0x10, "\x04", 1);
    framer_flush(framer);
    framer_flush(framer);
    assert_wrote(framer, 0x21, 4, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

static int new_encoder(void **state)
{
    *state = calloc(1, sizeof(struct encoder));
    return *state ? 0 : -1;
}

static int free_encoder(void **state)
{
    encoder_free(*state);
    free(*state);
    return 0;
}

static int new_framer(void **state)
{
    *state = calloc(1, sizeof(struct framer));
    return *state ? 0 : -1;
}

static int free_framer(void **state)
{
    framer_free(*state);
    free(*state);
    return 0;
}

#define ENCODER_TEST(test) cmocka_unit_test_setup_teardown(test, new_encoder, free_encoder)
#define FRAMER_TEST(test) cmocka_unit_test_setup_teardown(test, new_framer, free_framer)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENCODER_TEST(packets_without_fields),
        ENCODER_TEST(trace_info_has_only_the_sections_in_use),
        ENCODER_TEST(context_has_the_vmid_before_the_context_id),
        ENCODER_TEST(address_takes_the_shortest_form),
        ENCODER_TEST(thumb_address_is_in_halfwords),
        ENCODER_TEST(exact_match_enters_the_history_again),
        ENCODER_TEST(upper_half_is_inherited_only_in_aarch64),
        ENCODER_TEST(address_with_context_is_always_long),
        ENCODER_TEST(source_address_and_q_share_the_history),
        ENCODER_TEST(atoms_use_every_format),
        ENCODER_TEST(many_atoms_take_several_packets),
        ENCODER_TEST(exception_says_what_its_address_means),
        ENCODER_TEST(timestamp_has_only_the_bits_that_changed),
        ENCODER_TEST(cycle_count_is_relative_to_the_threshold),
        ENCODER_TEST(speculation_is_resolved),
        FRAMER_TEST(frame_keeps_low_bits_of_even_bytes_in_its_last),
        FRAMER_TEST(id_change_at_an_odd_byte_is_delayed),
        FRAMER_TEST(id_in_the_last_place_applies_to_the_next_frame),
        FRAMER_TEST(id_is_given_again_after_a_barrier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
