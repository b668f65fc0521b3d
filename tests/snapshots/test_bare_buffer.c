// --raw, --image, --reg and --core. Each test runs in a scratch folder that holds the loop.
#include "base/packer.h"
#include "test-data/generator/elf_writer.h"
#include "tests/snapshots/sample.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <string.h>
#include <unistd.h>

#define DUMP(...) RUN_ETMSCOPE("dump", "--ranges", "-i", "trace.bin", __VA_ARGS__)
#define DUMP_LOOP(...) DUMP("--image", "loop.bin@0x1000", __VA_ARGS__)
#define LAP "0x10 0x1000 0x1008 2\n"
#define A32_LOOP_CODE "\x00\xf0\x20\xe3\xfd\xff\xff\xea"
#define ETMV3_LAP "\0\0\0\0\0\x80\x08\x21\x00\x10\x00\x00\x88"
#define FRAME_SYNC UINT32_C(0x7fffffff)

enum {
    HALF_SYNC = 0x7fff,
    DSTREAM_TRACE_BYTES = 504,
};

static const struct encoder_context el1 = {.el = 1};

static int enter_scratch(void **state)
{
    scratch_setup(state);
    assert_int_equal(chdir(*state), 0);
    put_file(".", "loop.bin", LOOP_CODE, LOOP_BYTES);
    return 0;
}

static void put_laps(uint64_t address, unsigned laps)
{
    struct encoder encoder = {0};
    trace_loop(&encoder, address, el1, laps);
    put_stream(".", "trace.bin", &encoder);
}

static void frame_laps(struct framer *framer, uint8_t trace_id, unsigned laps)
{
    struct encoder encoder = {0};
    trace_loop(&encoder, 0x1000, el1, laps);
    frame_trace(framer, trace_id, &encoder);
    framer_flush(framer);
}

static void put_packed(struct packer *bytes)
{
    assert_false(bytes->failed);
    put_file(".", "trace.bin", bytes->bytes.items, bytes->bytes.count);
    packer_free(bytes);
}

static void assert_says(struct program_result result, const char *part)
{
    assert_contains(result.output, part);
    assert_string_equal(result.errors, "");
    program_result_free(&result);
}

static void stream_has_the_id_of_its_register(void **state)
{
    (void)state;
    put_laps(0x1000, 2);
    assert_ranges(DUMP_LOOP("--raw", "stream"), LAP LAP, NULL);
    assert_ranges(
        DUMP_LOOP("--raw", "stream", "--reg", "trctraceidr(0x010)=3", "--reg", "TRCIDR9=0"),
        "0x3 0x1000 0x1008 2\n0x3 0x1000 0x1008 2\n", NULL);
    const char *const piped[] = {"dump",    "--ranges",        "-i", "-", "--raw", "stream",
                                 "--image", "loop.bin@0x1000", NULL};
    assert_ranges(program_run(piped, "trace.bin"), LAP LAP, NULL);
}

static void every_id_in_frames_is_a_cpu(void **state)
{
    (void)state;
    struct framer framer = {0};
    frame_laps(&framer, 0x22, 1);
    frame_laps(&framer, 0x10, 2);
    put_frames(".", "trace.bin", &framer);
    assert_ranges(DUMP_LOOP("--raw", "frames"), "0x22 0x1000 0x1008 2\n" LAP LAP, "share a sink");
    assert_ranges(DUMP_LOOP("--raw", "frames", "--cpu", "0"), LAP LAP, "share a sink");
    assert_ranges(DUMP_LOOP("--raw", "tpiu"), "", "try --raw frames");
}

/** Frames as a port sends them: with a half sync in each, and a frame sync before every other. */
static void pack_port(struct packer *port, unsigned laps)
{
    struct framer framer = {0};
    frame_laps(&framer, 0x10, laps);
    for (size_t i = 0; i < framer.bytes.count / FRAMER_FRAME_SIZE; i++) {
        const uint8_t *frame = framer.bytes.items + i * FRAMER_FRAME_SIZE;
        size_t split = 2 * i % FRAMER_FRAME_SIZE;
        if (i % 2 == 0)
            pack_u32(port, FRAME_SYNC);
        pack_bytes(port, frame, split);
        pack_u16(port, HALF_SYNC);
        pack_bytes(port, frame + split, FRAMER_FRAME_SIZE - split);
    }
    framer_free(&framer);
}

static void port_capture_begins_at_any_byte(void **state)
{
    (void)state;
    for (size_t junk = 0; junk < 5; junk++) {
        struct packer port = {0};
        pack_bytes(&port, "\x21\xff\x7f\xff", junk);
        pack_port(&port, 2);
        pack_bytes(&port, "\x21\xf7\xf6", 3); // it ends inside a frame, too
        put_packed(&port);
        assert_ranges(DUMP_LOOP("--raw", "tpiu"), LAP LAP, NULL);
    }
}

static void frame_cut_short_by_a_sync_is_a_gap(void **state)
{
    (void)state;
    struct packer port = {0};
    pack_port(&port, 1);
    pack_bytes(&port, "\x21\xf7\xf6", 3);
    pack_port(&port, 2);
    put_packed(&port);
    assert_ranges(DUMP_LOOP("--raw", "tpiu"), LAP LAP LAP, "1 gap: 1 lost-data");
}

/** Frees @port. */
static void put_as_probe(struct packer *port)
{
    struct packer probe = {0};
    for (size_t at = 0; at < port->bytes.count; at += DSTREAM_TRACE_BYTES) {
        size_t size = (size_t)min_u64(DSTREAM_TRACE_BYTES, port->bytes.count - at);
        pack_bytes(&probe, port->bytes.items + at, size);
        if (size == DSTREAM_TRACE_BYTES)
            pack_u64(&probe, UINT64_C(0x0ffe007e00000000));
    }
    packer_free(port);
    put_packed(&probe);
}

static void dstream_blocks_end_in_the_probes_own_bytes(void **state)
{
    (void)state;
    struct packer port = {0};
    pack_u8(&port, 0); // so that syncs and frames straddle blocks, and reads, in every way
    pack_port(&port, 200000);
    put_as_probe(&port);
    assert_says(
        RUN_ETMSCOPE("report", "-i", "trace.bin", "--raw", "dstream", "--image", "loop.bin@0x1000"),
        " 400,000 instructions");
}

static void assert_format_is_suggested(const char *right)
{
    static const char *const formats[] = {"frames", "tpiu", "dstream", "stream"};
    char *advice = format_text("It syncs as --raw %s", right);
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        struct program_result result = DUMP_LOOP("--raw", formats[i]);
        if (strcmp(formats[i], right) == 0)
            assert_string_equal(result.errors, "");
        else
            assert_contains(result.errors, advice);
        assert_null(strstr(result.errors, "--image"));
        program_result_free(&result);
    }
    free(advice);
}

/** Periods of differing length, so that sync points fall at every place in a frame. */
static void trace_periods(struct encoder *encoder)
{
    for (unsigned laps = 100; laps < 140; laps++)
        trace_loop(encoder, 0x1000, el1, laps);
}

static void wrong_format_names_the_right_one(void **state)
{
    (void)state;
    struct encoder encoder = {0};
    trace_periods(&encoder);
    put_stream(".", "trace.bin", &encoder);
    assert_format_is_suggested("stream");

    struct framer framer = {0};
    frame_laps(&framer, 0x10, 3); // its one sync point lies whole in the first frame
    put_frames(".", "trace.bin", &framer);
    assert_format_is_suggested("frames");

    // A capture from a port begins anywhere, so a stream may seem to have one sync point more.
    struct packer port = {0};
    pack_bytes(&port, "\0\0\0\0\0\0\0\0\0\0\0\x80", 12);
    pack_port(&port, 2000);
    put_as_probe(&port);
    assert_format_is_suggested("dstream");
    pack_port(&port, 2000);
    put_packed(&port);
    assert_format_is_suggested("tpiu");
}

static void id_that_never_syncs_is_no_cpu(void **state)
{
    (void)state;
    struct framer framer = {0};
    framer_write(&framer, 0x01, (const uint8_t *)"software trace", 14);
    frame_laps(&framer, 0x10, 1);
    put_frames(".", "trace.bin", &framer);
    assert_ranges(DUMP_LOOP("--raw", "frames", "--cpu", "0"), LAP, "under trace ID 0x1.");
    put_text(".", "trace.bin", "No trace at all, though it fills more than two frames.");
    assert_ranges(DUMP_LOOP("--raw", "frames"), "", "holds no sync point");
}

static void ptm_sync_is_found_after_any_padding(void **state)
{
    (void)state;
    static const char sync_and_lap[] = "\0\0\0\0\0\x80\x08\x00\x10\x00\x00\x21\x84";
    put_file(".", "loop.bin", A32_LOOP_CODE, LOOP_BYTES);
    for (size_t offset = 56; offset <= 65; offset++) {
        struct packer trace = {0};
        pack_u8(&trace, 0x84);
        while (trace.bytes.count < offset)
            pack_u8(&trace, 0);
        pack_bytes(&trace, sync_and_lap, sizeof(sync_and_lap) - 1);
        put_packed(&trace);
        assert_ranges(DUMP_LOOP("--raw", "stream", "--reg", "ETMIDR=0x411cf312"), LAP, NULL);
    }
}

static void bad_etmv3_packet_costs_no_later_sync_point(void **state)
{
    (void)state;
    static const char trace[] = ETMV3_LAP "\0\0\x05" ETMV3_LAP;
    put_file(".", "loop.bin", A32_LOOP_CODE, LOOP_BYTES);
    put_file(".", "trace.bin", trace, sizeof(trace) - 1);
    // ETMv3 has an atom for each instruction.
    assert_ranges(DUMP_LOOP("--raw", "stream", "--reg", "ETMCR=0"),
                  "0x10 0x1000 0x1004 1\n0x10 0x1004 0x1008 1\n"
                  "0x10 0x1000 0x1004 1\n0x10 0x1004 0x1008 1\n",
                  "1 bad-packet");
}

static void info_says_only_what_is_known(void **state)
{
    (void)state;
    put_file(".", "trace.bin", ETMV3_LAP, sizeof(ETMV3_LAP) - 1);
    struct program_result result =
        RUN_ETMSCOPE("info", "-i", "trace.bin", "--raw", "stream", "--reg", "ETMCR=0");
    assert_contains(result.output, "13 bytes (raw) in 1 buffer\n");
    assert_contains(result.output, "code in no known file, first at 0x1000: lost 1 time\n");
    assert_null(strstr(result.output, "perf"));
    program_result_free(&result);
}

static void elf_image_is_at_its_link_address_or_shifted(void **state)
{
    (void)state;
    struct elf_contents contents = {
        .address = 0x8000,
        .code = (const uint8_t *)LOOP_CODE,
        .code_size = LOOP_BYTES,
        .symbols = &(struct elf_symbol){"spin", 0, LOOP_BYTES},
        .symbol_count = 1,
    };
    assert_no_error(elf_write("app@v2", &contents));
    put_laps(0x8000, 1);
    assert_ranges(DUMP("--raw", "stream", "--image", "app@v2"), "0x10 0x8000 0x8008 2\n", NULL);
    put_laps(0x50000, 3);
    assert_ranges(DUMP("--raw", "stream", "--image", "app@v2"), "", "first at 0x50000");
    assert_says(RUN_ETMSCOPE("report", "-i", "trace.bin", "--raw", "stream", "--image",
                             "app@v2@0x50000", "--sort", "sym", "--format", "csv"),
                "\nspin,6,");
}

static void registers_select_the_protocol(void **state)
{
    (void)state;
    static const char *const choices[][2] = {
        {"TRCDEVARCH=0x47715a13", "ETE 1.1"},
        {"TRCDEVARCH=0x47724a13", "ETMv4.0"},
        {"ETMCR=0", "ETMv3.5"},
        {"ETMIDR=0x411cf312", "PTM 1.1"},
    };
    put_text(".", "trace.bin", "");
    for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
        struct program_result result =
            RUN_ETMSCOPE("info", "-i", "trace.bin", "--raw", "stream", "--reg", choices[i][0]);
        assert_contains(result.output, choices[i][1]);
        program_result_free(&result);
    }
}

static void core_selects_the_numbering_of_exceptions(void **state)
{
    (void)state;
    struct encoder encoder = {0};
    trace_loop(&encoder, 0x1000, el1, 1);
    encoder_exception(&encoder, 16, false); // the implementation's own, or on M-profile IRQ 0
    encoder_address(&encoder, (struct encoder_address){.value = 0x1000});
    put_stream(".", "trace.bin", &encoder);
    assert_says(DUMP_LOOP("--raw", "stream"), "fault number=16");
    assert_says(DUMP_LOOP("--raw", "stream", "--core", "Cortex-M7"), "interrupt number=16");
}

static void slips_are_refused(void **state)
{
    (void)state;
    put_laps(0x1000, 1);
    assert_refused(DUMP("--raw", "stream", "--image", "loop.bin"), "say where its bytes lay");
    assert_refused(DUMP("--raw", "stream", "--image", "loop.bin@1000"), "address in hex");
    assert_refused(DUMP("--raw", "stream", "--image", "gone.bin@0x1000"), "cannot open gone.bin");
    assert_refused(DUMP("--raw", "stream", "--reg", "TRCCONFIG=1"), "the registers are");
    assert_refused(DUMP("--raw", "stream", "--reg", "TRCCONFIGR"), "a name and a number");
    assert_refused(DUMP("--raw", "stream", "--reg", "ETMCR=0", "--reg", "TRCIDR8=0"),
                   "registers of one trace unit");
    assert_refused(DUMP("--raw", "stream", "--core", "Z80"), "name a core");
    assert_refused(DUMP("--raw", "stream", "-k", "loop.bin"), "--vmlinux is for a perf.data");
    assert_refused(DUMP("--raw", "stream", "--kallsyms", "loop.bin"), "--kallsyms is for a");
    assert_refused(DUMP("-q"), "a bare trace buffer needs --raw");
    assert_refused(RUN_ETMSCOPE("info", "-i", "."), "snapshot.ini");
    assert_refused(RUN_ETMSCOPE("archive", "--raw", "stream"), "has no option --raw");
    assert_refused(DUMP("--reg", "TRCIDR8=0"), "add --raw");
    assert_refused(DUMP("--image", "loop.bin@0x1000"), "add --raw");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, scratch_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stream_has_the_id_of_its_register),
        TEST(every_id_in_frames_is_a_cpu),
        TEST(port_capture_begins_at_any_byte),
        TEST(frame_cut_short_by_a_sync_is_a_gap),
        TEST(dstream_blocks_end_in_the_probes_own_bytes),
        TEST(wrong_format_names_the_right_one),
        TEST(id_that_never_syncs_is_no_cpu),
        TEST(ptm_sync_is_found_after_any_padding),
        TEST(bad_etmv3_packet_costs_no_later_sync_point),
        TEST(info_says_only_what_is_known),
        TEST(elf_image_is_at_its_link_address_or_shifted),
        TEST(registers_select_the_protocol),
        TEST(core_selects_the_numbering_of_exceptions),
        TEST(slips_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
