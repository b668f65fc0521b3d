// Packets of each protocol, with bytes from Arm's specifications; and streams of noise.
#include "base/vec.h"
#include "decoder/packet_lister.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <string.h>

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define ETMV4_SYNC 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80
#define OLDER_SYNC 0, 0, 0, 0, 0, 0x80

enum {
    NOISE_BYTES = 20000
};

static const struct trace_settings etmv4 = {
    .protocol = PROTOCOL_ETMV4, .idr0 = 0x28000ea1, .idr1 = 0x4100f403, .idr2 = 0x488};
static const struct trace_settings ete = {.protocol = PROTOCOL_ETE,
                                          .idr0 = 0x2801cea1,
                                          .idr1 = 0x4100fff0,
                                          .idr2 = 0x488,
                                          .devarch = 0x47705a13};
static const struct trace_settings etmv3 = {.protocol = PROTOCOL_ETMV3, .idr1 = 0x410cf250};
static const struct trace_settings ptm = {.protocol = PROTOCOL_PTM, .idr1 = 0x411cf312};

/** Lines of "OFFSET+SIZE TEXT". */
struct listing {
    FILE *lines;
    const uint8_t *stream;
    size_t stream_size;
    uint64_t next_offset;
};

/** Also checks that every byte is listed once, in order, as it is. */
static void take_packet(void *context, const struct listed_packet *packet)
{
    struct listing *listing = context;
    assert_int_equal(packet->offset, listing->next_offset);
    listing->next_offset += packet->size;
    assert_in_range(listing->next_offset, 1, listing->stream_size);
    if (packet->text)
        assert_memory_equal(packet->bytes, listing->stream + packet->offset, packet->size);
    fprintf(listing->lines, "%u+%zu %s\n", (unsigned)packet->offset, packet->size,
            packet->text ? packet->text : "skipped");
}

static char *list_in_parts(const struct trace_settings *settings, const uint8_t *bytes, size_t size,
                           size_t part_size)
{
    char *text = NULL;
    size_t text_size;
    struct listing listing = {open_memstream(&text, &text_size), bytes, size, 0};
    assert_non_null(listing.lines);
    AUTO(packet_lister_free) struct packet_lister *lister = NULL;
    assert_no_error(packet_lister_new(take_packet, &listing, &lister));
    assert_no_error(packet_lister_begin(lister, settings));
    for (size_t at = 0; at < size; at += part_size)
        packet_lister_feed(lister, bytes + at, (size_t)min_u64(part_size, size - at));
    packet_lister_end(lister);
    assert_int_equal(listing.next_offset, size);
    fclose(listing.lines);
    return text;
}

/** Whether the stream comes whole or a byte at a time, its listing has @parts, which end in NULL.
 */
static void assert_lists(const struct trace_settings *settings, const uint8_t *bytes, size_t size,
                         const char *const *parts)
{
    const size_t part_sizes[] = {1, size};
    for (size_t i = 0; i < ARRAY_SIZE(part_sizes); i++) {
        char *text = list_in_parts(settings, bytes, size, part_sizes[i]);
        for (const char *const *part = parts; *part; part++)
            assert_contains(text, *part);
        free(text);
    }
}

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void etmv4_packets_have_their_values(void **state)
{
    (void)state;
    // Trace Info; Trace On; a 32-bit address; three atoms; and an address that is cut short.
    assert_lists(&etmv4, BYTES(ETMV4_SYNC, 0x01, 0x00, 0x04, 0x9a, 0x01, 0x08, 0x40, 0, 0xfb, 0x9a),
                 PARTS("0+12 I_ASYNC", "12+2 I_TRACE_INFO", "14+1 I_TRACE_ON",
                       "15+5 I_ADDR_L_32IS0", "00401004", "20+1 I_ATOM_F3", "EEN",
                       "21+1 I_INCOMPLETE_EOT"));
}

static void ete_has_packets_that_etmv4_lacks(void **state)
{
    (void)state;
    assert_lists(&ete, BYTES(ETMV4_SYNC, 0x01, 0x00, 0x0a, 0xb4, 0x01),
                 PARTS("14+1 I_TRANS_ST", "15+2 I_SRC_ADDR_S_IS0"));
    assert_lists(&etmv4, BYTES(ETMV4_SYNC, 0x01, 0x00, 0x0a), PARTS("14+1 I_RESERVED"));
}

static void etmv3_packets_have_their_values(void **state)
{
    (void)state;
    // I-sync at 0x8000; a P-header of two E atoms and an N.
    assert_lists(&etmv3, BYTES(OLDER_SYNC, 0x08, 0x21, 0x00, 0x80, 0, 0, 0xc8),
                 PARTS("0+6 A_SYNC", "6+6 I_SYNC", "0x00008000", "12+1 P_HDR", "EEN"));
}

static void ptm_packets_follow_unsynced_bytes(void **state)
{
    (void)state;
    // Zeros that begin no A-sync; I-sync at 0x8000; one E atom.
    assert_lists(&ptm, BYTES(0x55, 0, 0, 0x55, OLDER_SYNC, 0x08, 0x00, 0x80, 0, 0, 0x21, 0x84),
                 PARTS("0+4 NOTSYNC", "4+6 ASYNC", "10+6 ISYNC", "0x00008000", "16+1 ATOM"));
}

static void noise_is_listed_byte_for_byte(void **state)
{
    (void)state;
    const struct trace_settings *const all[] = {&etmv4, &ete, &etmv3, &ptm};
    const size_t part_sizes[] = {1, 7, 4096};
    unsigned short seed[3] = {4, 5, 6};
    static uint8_t noise[NOISE_BYTES];
    for (size_t round = 0; round < ARRAY_SIZE(all) * ARRAY_SIZE(part_sizes); round++) {
        // Runs of zeros, of which some end as an A-sync does.
        for (size_t at = 0, zeros = 0; at < sizeof(noise); at++) {
            if (zeros == 0 && nrand48(seed) % 200 == 0)
                zeros = (size_t)nrand48(seed) % 40;
            noise[at] = zeros == 0 ? (uint8_t)nrand48(seed) : zeros == 1 ? 0x80 : 0;
            zeros -= zeros > 0;
        }
        free(list_in_parts(all[round % ARRAY_SIZE(all)], noise, sizeof(noise),
                           part_sizes[round / ARRAY_SIZE(all)]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(etmv4_packets_have_their_values),
        cmocka_unit_test(ete_has_packets_that_etmv4_lacks),
        cmocka_unit_test(etmv3_packets_have_their_values),
        cmocka_unit_test(ptm_packets_follow_unsynced_bytes),
        cmocka_unit_test(noise_is_listed_byte_for_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
