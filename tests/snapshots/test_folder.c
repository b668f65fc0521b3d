// Snapshot directories. Each test starts from one core that runs a loop twice, and changes files.
#include "base/packer.h"
#include "tests/snapshots/sample.h"
#include "tests/support/files.h"
#include "tests/support/libraries.h"
#include "tests/support/testing.h"

#include <sys/stat.h>

#define INDEX "[device_list]\ndevice0=cpu.ini\ndevice1=etm.ini\n[trace]\nmetadata=trace.ini\n"
#define CORE(name, type) "[device]\nname=" name "\nclass=core\ntype=" type "\n"
#define CORE_0 CORE("cpu_0", "Cortex-A53")
#define DUMP(file, address) "[dump]\nfile=" file "\naddress=" address "\n"
#define SOURCE(name, type) "[device]\nname=" name "\nclass=trace_source\ntype=" type "\n[regs]\n"
#define ETM(name, id, config)                                                                      \
    SOURCE(name, "ETM4.2")                                                                         \
    "TRCCONFIGR(0x004)=" config "\nTRCTRACEIDR(id:0x10)=" id "\nTRCIDR0=0x28000ea1\n"              \
    "TRCIDR1=0x4100f421\nTRCIDR2=0x20001088\n"
#define BUFFER(name, file, format) "[" name "]\nname=" name "\nfile=" file "\nformat=" format "\n"
#define ONE_BUFFER(file, format)                                                                   \
    "[trace_buffers]\nbuffers=etb\n" BUFFER("etb", file, format) "[core_trace_sources]\n"          \
                                                                 "cpu_0=etm_0\n"
#define LAP "0x10 0x1000 0x1008 2\n"

static const struct encoder_context el1 = {.el = 1};

static const char *plain_snapshot(void **state)
{
    skip_without_snapshots();
    const char *folder = *state;
    put_text(folder, "snapshot.ini", INDEX);
    put_text(folder, "cpu.ini", CORE_0 DUMP("code.bin", "0x1000"));
    put_text(folder, "etm.ini", ETM("etm_0", "0x10", "0x1"));
    put_text(folder, "trace.ini", ONE_BUFFER("trace.bin", "source_data"));
    put_file(folder, "code.bin", LOOP_CODE, LOOP_BYTES);
    struct encoder encoder = {0};
    trace_loop(&encoder, 0x1000, el1, 2);
    put_stream(folder, "trace.bin", &encoder);
    return folder;
}

static struct program_result dump(const char *path)
{
    return RUN_ETMSCOPE("dump", "--ranges", "-i", path);
}

static void folder_or_its_index_is_the_input(void **state)
{
    const char *folder = plain_snapshot(state);
    char *index = format_text("%s/snapshot.ini", folder);
    assert_ranges(dump(folder), LAP LAP, NULL);
    assert_ranges(dump(index), LAP LAP, NULL);
    free(index);
}

static void files_saved_on_windows_read_the_same(void **state)
{
    const char *folder = plain_snapshot(state);
    char *inner = format_text("%s/memory", folder);
    assert_int_equal(mkdir(inner, S_IRWXU), 0);
    put_file(inner, "loop; #1.bin", LOOP_CODE, LOOP_BYTES);
    free(inner);
    put_text(folder, "snapshot.ini",
             "\xef\xbb\xbf[Device_List]\r\nDevice0=CPU.INI\r\nDevice1=.\\Etm.ini\r\n\r\n"
             "[TRACE]\r\nMetaData=Trace.ini");
    put_text(folder, "cpu.ini",
             "[DEVICE]\rNAME=CPU_0\rCLASS=Core\rTYPE=cortex-a53\r"
             "[Dump.Text]\rFile=\"Memory\\..\\MEMORY\\Loop; #1.bin\"\rAddress=0X1000\r");
    assert_ranges(dump(folder), LAP LAP, NULL);
}

static void absolute_path_stands_for_its_name_in_the_folder(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "cpu.ini", CORE_0 DUMP("C:\\Users\\me\\Code.bin", "0x1000"));
    put_text(folder, "trace.ini", ONE_BUFFER("/home/me/trace.bin", "source_data"));
    assert_ranges(dump(folder), LAP LAP, NULL);
    put_text(folder, "cpu.ini", CORE_0 DUMP("/bin/sh", "0x1000"));
    assert_ranges(dump(folder), "", "/sh is missing");
}

static void files_edited_by_hand_read_the_same(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(
        folder, "etm.ini",
        "; the board's unit\n[ device ] # of core 0\n  name = 'etm:0'\n\tclass = trace_source\n"
        "  type = etm4 ;or so\n\n[regs]\n  trcconfigr (id:0x4) = 1#on\n  TRCTRACEIDR = 16\n"
        "  TRCIDR0 = \"0x28000EA1\"\n  TRCIDR2 = 0x20001088  \n  TRCSTATR = unreadable\n");
    // The list is longer than a line that libinih reads.
    char *trace = format_text("[trace_buffers]\nbuffers = %300s Main ,\n[main]\nname = \"ETB 0\"\n"
                              "file = trace.bin\nformat = Source_Data\n[notes]\nby = me\n"
                              "[source_buffers]\nETM:0 = etb 0\nabsent = etb 0\n"
                              "[core_trace_sources]\nCPU_0 = etm:0\n",
                              ",");
    put_text(folder, "trace.ini", trace);
    free(trace);
    assert_ranges(dump(folder), LAP LAP, NULL);
}

static void utf16_reads_the_same(void **state)
{
    const char *folder = plain_snapshot(state);
    struct packer wide = {0};
    pack_u16(&wide, 0xfeff);
    for (const char *letter = INDEX; *letter; letter++)
        pack_u16(&wide, (uint8_t)*letter);
    put_file(folder, "snapshot.ini", wide.bytes.items, wide.bytes.count);
    packer_free(&wide);
    assert_ranges(dump(folder), LAP LAP, NULL);
}

static void buffers_decode_in_listed_order_from_a_fresh_state(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "snapshot.ini", INDEX "[device_list]\ndevice2=again.ini\n");
    put_text(folder, "cpu.ini", CORE_0 DUMP("code.bin", "0x1000") DUMP("code.bin", "0x2000"));
    put_text(folder, "again.ini", ETM("again", "0x10", "0x1"));
    put_text(folder, "trace.ini",
             "[trace_buffers]\nbuffers=b,a\n"        //
             BUFFER("a", "a.bin", "source_data")     //
             BUFFER("b", "trace.bin", "source_data") //
             "[source_buffers]\netm_0=b\nagain=a\n"  //
             "[core_trace_sources]\ncpu_0=etm_0\ncpu_0=again\n");
    struct encoder encoder = {0};
    encoder_atoms(&encoder, 1, 1); // would be a third lap, if the state carried over
    trace_loop(&encoder, 0x2000, el1, 1);
    put_stream(folder, "a.bin", &encoder);
    assert_ranges(dump(folder), LAP LAP "0x10 0x2000 0x2008 2\n", NULL);
    assert_ranges(RUN_ETMSCOPE("dump", "--ranges", "-i", folder, "--cpu", "0"),
                  LAP LAP "0x10 0x2000 0x2008 2\n", NULL);
}

static void trace_laps_at(struct framer *framer, uint8_t trace_id, uint64_t first, uint64_t second)
{
    struct encoder encoder = {0};
    trace_loop(&encoder, 0x1000, el1, 1);
    encoder_timestamp(&encoder, first);
    trace_loop(&encoder, 0x1000, el1, 1);
    encoder_timestamp(&encoder, second);
    frame_trace(framer, trace_id, &encoder);
}

static void timestamps_order_cores_and_other_sources_are_skipped(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "snapshot.ini", INDEX "[device_list]\na=cpu1.ini\nb=etm1.ini\nc=itm.ini\n");
    put_text(folder, "cpu1.ini", CORE("cpu_1", "Cortex-A53"));
    put_text(folder, "etm.ini", ETM("etm_0", "0x10", "0x801"));
    put_text(folder, "etm1.ini", ETM("etm_1", "0x12", "0x801"));
    put_text(folder, "itm.ini", SOURCE("itm", "ITM") "ITMTCR=0x200001\n");
    put_text(folder, "trace.ini", ONE_BUFFER("trace.bin", "coresight") "cpu_1=etm_1\n");
    struct framer framer = {0};
    trace_laps_at(&framer, 0x10, 200, 400);
    framer_write(&framer, 0x20, "hello", strlen("hello"));
    trace_laps_at(&framer, 0x12, 100, 300);
    put_frames(folder, "trace.bin", &framer);

    struct program_result result =
        RUN_ETMSCOPE("script", "-i", folder, "--itrace=i2i", "-F", "cpu");
    assert_string_equal(result.errors, "");
    assert_string_equal(result.output, "[001] \n[000] \n[001] \n[000] \n");
    program_result_free(&result);
}

static void dumps_hold_at_every_level_and_context_ids_name_threads(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "etm.ini", ETM("etm_0", "0x10", "0xc1"));
    struct encoder encoder = {0};
    for (uint8_t level = 0; level < 4; level++) {
        struct encoder_context context = {.el = level,
                                          .has_context_id = true,
                                          .context_id = 100 + level,
                                          .has_vmid = true,
                                          .vmid = 5};
        trace_loop(&encoder, 0x1000, context, 1);
    }
    put_stream(folder, "trace.bin", &encoder);
    struct program_result result =
        RUN_ETMSCOPE("report", "-i", folder, "--sort", "tid", "--format", "csv");
    assert_string_equal(result.errors, "");
    for (int tid = 100; tid < 104; tid++) {
        char *row = format_text("\n%d,2,", tid);
        assert_contains(result.output, row);
        free(row);
    }
    program_result_free(&result);
}

static void a_dump_may_be_part_of_a_file(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "big.bin", "\177ELF" LOOP_CODE);
    put_text(folder, "cpu.ini", CORE_0 DUMP("big.bin", "0x1000") "offset=4\nlength=8\n");
    assert_ranges(dump(folder), LAP LAP, NULL);
    put_text(folder, "cpu.ini", CORE_0 DUMP("big.bin", "0x1000") "offset=4\nlength=4\n");
    assert_ranges(dump(folder), "0x10 0x1000 0x1004 1\n", "missing-code");
    put_text(folder, "cpu.ini", CORE_0 DUMP("big.bin", "0x1000") "offset=4\nlength=0x100\n");
    assert_ranges(dump(folder), LAP LAP, "has only 8 of the 256 bytes");
}

static void first_of_two_dumps_counts(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "other.bin", "12345678");
    put_text(folder, "cpu.ini", CORE_0 DUMP("code.bin", "0x1000") DUMP("other.bin", "0x1004"));
    assert_ranges(dump(folder), LAP LAP, "different bytes for the same addresses");
}

static void missing_dump_is_a_warning_that_image_mends(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "cpu.ini", CORE_0 DUMP("gone.bin", "0x1000"));
    assert_ranges(dump(folder), "", "gone.bin is missing");
    char *image = format_text("%s/code.bin@0x1000", folder);
    assert_ranges(RUN_ETMSCOPE("dump", "--ranges", "-i", folder, "--image", image), LAP LAP,
                  "gone.bin is missing");
    free(image);
}

static void source_without_a_core_is_decoded_with_a_warning(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "cpu.ini", CORE("renamed", "Cortex-A53") DUMP("code.bin", "0x1000"));
    assert_ranges(dump(folder), LAP LAP, "gives etm_0 none of the snapshot's cores");
}

static void snapshot_without_instruction_trace_says_so(void **state)
{
    const char *folder = plain_snapshot(state);
    put_text(folder, "etm.ini", SOURCE("etm_0", "STM"));
    assert_ranges(dump(folder), "", "holds no instruction trace");
}

/** SysTick interrupts a T32 loop, and PendSV is chained to its handler's return. */
static void trace_m_profile(struct encoder *encoder, bool is_v7m)
{
    enum {
        PENDSV = 14,
        SYSTICK = 15
    };
    const struct encoder_address loop = {0x1000, true};
    const struct encoder_address interrupted = {0x1002, true};
    const struct encoder_address handler = {0x1004, true};
    const struct encoder_address tail_chain = {0xfffffffe, true};
    encoder_async(encoder);
    encoder_trace_info(encoder, 0, 0);
    encoder_trace_on(encoder);
    encoder_address_with_context(encoder, loop, (struct encoder_context){.aarch32 = true});
    for (unsigned type = SYSTICK; type >= PENDSV; type--) {
        encoder_exception(encoder, type, false);
        encoder_address(encoder, type == SYSTICK ? interrupted : tail_chain);
        encoder_address(encoder, handler);
        encoder_atoms(encoder, 1, 1);
        if (is_v7m)
            encoder_exception_return(encoder);
    }
    encoder_address(encoder, interrupted);
    encoder_atoms(encoder, 1, 1);
}

static void core_type_selects_m_profile(void **state)
{
    const char *folder = plain_snapshot(state);
    put_file(folder, "code.bin", "\x00\xbf\xfd\xe7\x01\x30\x70\x47", 8); // nop; b .-2; adds; bx lr
    const char *const cores[] = {CORE("cpu_0", "Cortex-M7") DUMP("code.bin", "0x1000"),
                                 CORE("cpu_0", "Cortex-M33") DUMP("code.bin", "0x1000")};
    const char *const engines[] = {"fast", "opencsd"};
    for (size_t core = 0; core < ARRAY_SIZE(cores); core++) {
        struct encoder encoder = {0};
        trace_m_profile(&encoder, core == 0);
        put_stream(folder, "trace.bin", &encoder);
        put_text(folder, "cpu.ini", cores[core]);
        for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
            assert_ranges(RUN_ETMSCOPE("dump", "--ranges", "-i", folder, "--engine", engines[i]),
                          "0x10 0x1000 0x1002 1\n0x10 0x1004 0x1008 2\n"
                          "0x10 0x1004 0x1008 2\n0x10 0x1002 0x1004 1\n",
                          NULL);
    }
}

static void faults_are_named_with_file_and_line(void **state)
{
    static const struct {
        const char *file;
        const char *text;
        const char *error;
    } faults[] = {
        {"cpu.ini", CORE_0 DUMP("../code.bin", "0"), "cpu.ini:6: file=../code.bin: the path leads"},
        {"cpu.ini", CORE_0 DUMP("a\\..\\..\\code.bin", "0"), "outside the snapshot's folder"},
        {"cpu.ini", CORE_0 DUMP("code.bin", "c000"), "cpu.ini:7: address=c000: not a number"},
        {"cpu.ini", CORE_0 "[dump]\nfile=code.bin\n", "needs both file= and address="},
        {"cpu.ini", CORE_0 "\r\nwhat\n", "cpu.ini:6: this line is neither"},
        {"etm.ini", SOURCE("etm_0", "ETM4"), "cannot be decoded without TRCCONFIGR"},
        {"trace.ini", ONE_BUFFER("../trace.bin", "coresight"), "outside the snapshot's folder"},
        {"trace.ini", ONE_BUFFER("gone.bin", "coresight"), "file=gone.bin: the snapshot's folder"},
        {"trace.ini", ONE_BUFFER("trace.bin", "swo"), "format=swo: the format must be"},
        {"trace.ini", "", "buffers= under [trace_buffers]"},
        {"snapshot.ini", "[device_list]\nd=../cpu.ini\n", "outside the snapshot's folder"},
        {"snapshot.ini", "", "lists no device"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        const char *folder = plain_snapshot(state);
        put_text(folder, faults[i].file, faults[i].text);
        assert_refused(dump(folder), faults[i].error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(folder_or_its_index_is_the_input),
        IN_SCRATCH(files_saved_on_windows_read_the_same),
        IN_SCRATCH(absolute_path_stands_for_its_name_in_the_folder),
        IN_SCRATCH(files_edited_by_hand_read_the_same),
        IN_SCRATCH(utf16_reads_the_same),
        IN_SCRATCH(buffers_decode_in_listed_order_from_a_fresh_state),
        IN_SCRATCH(timestamps_order_cores_and_other_sources_are_skipped),
        IN_SCRATCH(dumps_hold_at_every_level_and_context_ids_name_threads),
        IN_SCRATCH(a_dump_may_be_part_of_a_file),
        IN_SCRATCH(first_of_two_dumps_counts),
        IN_SCRATCH(missing_dump_is_a_warning_that_image_mends),
        IN_SCRATCH(source_without_a_core_is_decoded_with_a_warning),
        IN_SCRATCH(snapshot_without_instruction_trace_says_so),
        IN_SCRATCH(core_type_selects_m_profile),
        IN_SCRATCH(faults_are_named_with_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
