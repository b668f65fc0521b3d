// `dump` on a file with no trace, whose records are spelled out word by word. The trace cases
// dump-*.trace have the rest.
#include "auxtrace/perf_writer.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>

#define PAIR(low, high) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define TEXT_ABC UINT64_C(0x6362612f) // "/abc"
#define ADD_RECORD(file, type, misc, ...)                                                          \
    assert_no_error(perf_writer_add_record((file)->writer, type, misc,                             \
                                           (const uint64_t[]){__VA_ARGS__},                        \
                                           sizeof((const uint64_t[]){__VA_ARGS__})))

struct test_file {
    char *path;
    FILE *stream;
    struct perf_writer *writer;
};

/** Its records begin at 104 + 8 + 104 + 16 = 0xe8: after the header, one ID and one attr. */
static struct test_file begin_file(const char *folder, uint64_t sample_type)
{
    struct test_file file = {.path = format_text("%s/perf.data", folder)};
    file.stream = fopen(file.path, "w");
    assert_non_null(file.stream);
    assert_no_error(perf_writer_new(file.stream, file.path, PERF_FORM_FILE, &file.writer));
    const uint64_t attr[13] = {
        PAIR(ATTR_TYPE_SOFTWARE, sizeof(attr)),
        2,
        1000,
        sample_type,
        READ_TIME_RUNNING | READ_ID,
        [9] = BRANCH_SAMPLE_HW_INDEX,
        [10] = 0x3,
        [12] = 0x1,
    };
    assert_no_error(perf_writer_add_attr(file.writer, attr, sizeof(attr), &(uint64_t){0x1d}, 1));
    return file;
}

/** Finishes @file and runs `dump` on it, which must succeed. */
static struct program_result dump_file(struct test_file *file, const char *choice)
{
    assert_no_error(perf_writer_finish(file->writer));
    perf_writer_free(file->writer);
    fclose(file->stream);
    struct program_result result = RUN_ETMSCOPE("dump", choice, "-i", file->path);
    assert_int_equal(result.status, 0);
    free(file->path);
    return result;
}

static void a_sample_shows_every_field(void **state)
{
    struct test_file file = begin_file(*state, SAMPLE_KNOWN_BITS & ~SAMPLE_WEIGHT);
    ADD_RECORD(&file, RECORD_CGROUP, 0, 21, TEXT_ABC);
    // clang-format off
    ADD_RECORD(&file, RECORD_SAMPLE, MISC_MODE_USER,
               0x1d, 0x1000, PAIR(7, 8), 2000000003, 0xad, 0x1d, 0x51, 3, 99,
               5, 6, 0x1d,                       // READ: value, running, id
               2, 0xc1, 0xc2,                    // CALLCHAIN
               PAIR(4, 0x04030201),              // RAW
               1, 9, 0xf0, 0x70, 0x2,            // BRANCH_STACK
               2, 0xa0, 0xa1,                    // REGS_USER
               16, 0, 0, 8,                      // STACK_USER
               PAIR(1, 3 << 16 | 2), 0xd5, 0x7c, // WEIGHT_STRUCT, DATA_SRC, TRANSACTION
               1, 0xa7,                          // REGS_INTR
               0xfa, 21, 4096, 65536,            // PHYS_ADDR, CGROUP, the two page sizes
               8, 0);                            // AUX
    // clang-format on
    struct program_result result = dump_file(&file, "--records");
    assert_contains(result.output, "# event: 0, type: 1, config: 0x2, period: 1000, size: 104\n");
    assert_contains(result.output, "\n0xe8 CGROUP [size=24 event=0] cgroup: 21 /abc\n");
    assert_contains(
        result.output,
        "\n0x100 SAMPLE [size=320 misc=0x2 user event=0 pid=7 tid=8 cpu=3 time=2.000000003] "
        "id: 0x1d, ip: 0x1000, addr: 0xad, stream_id: 0x51, period: 99, weight1: 1, weight2: 2, "
        "weight3: 3, data_src: 0xd5, transaction: 0x7c, phys_addr: 0xfa, data_page_size: 4096, "
        "code_page_size: 65536, cgroup: 21 /abc\n"
        "    value: 5, running: 6, id: 0x1d\n"
        "    callchain: 0xc1 0xc2\n"
        "    raw: 01020304\n"
        "    branches: 1, hw_index: 9\n"
        "    from: 0xf0, to: 0x70, flags: 0x2\n"
        "    abi: 2, regs_user: 0xa0 0xa1\n"
        "    stack_size: 16, stack_used: 8\n"
        "    abi: 1, regs_intr: 0xa7\n"
        "    aux_size: 8\n");
    program_result_free(&result);
}

static void odd_records_are_named_and_passed(void **state)
{
    struct test_file file = begin_file(*state, SAMPLE_IP | SAMPLE_CALLCHAIN);
    ADD_RECORD(&file, 200, 0, 1, 2);
    ADD_RECORD(&file, RECORD_SAMPLE, 0, 0x1000, UINT64_MAX);
    ADD_RECORD(&file, RECORD_NAMESPACES, 0, PAIR(7, 8), UINT64_MAX);
    ADD_RECORD(&file, RECORD_COMM, 0, PAIR(7, 8), 0x411b); // an escape, and "A"
    assert_no_error(perf_writer_add_feature(file.writer, 99, "abc", 3));
    struct program_result result = dump_file(&file, "--records");
    assert_contains(result.output,
                    "# feature: 99 unknown, size: 3\n"
                    "0xe8 UNKNOWN(200) [size=24]\n"
                    "0x100 SAMPLE [size=24 event=0] (too short for its fields)\n"
                    "0x118 NAMESPACES [size=24 event=0] pid: 7, tid: 8, "
                    "entries: 18446744073709551615 (too short for its fields)\n"
                    "0x130 COMM [size=24 event=0] pid: 7, tid: 8, exec: no, name: \\x1bA\n");
    program_result_free(&result);
}

static void metadata_that_cannot_be_decoded_is_shown(void **state)
{
    struct test_file file = begin_file(*state, SAMPLE_IP);
    // Version 9, with a block of an unknown kind before one of ETMv3's that has a word to spare.
    ADD_RECORD(&file, RECORD_AUXTRACE_INFO, 0, AUXTRACE_KIND_CORESIGHT, 9, PAIR(2, 8), 0, 0x6060, 0,
               0xaa, CS_MAGIC_ETMV3, 1, 5, 0xc1, 0x12, 0xcc, 0x1d, 0xee);
    struct program_result result = dump_file(&file, "--records");
    assert_contains(result.output,
                    "kind: 3 CoreSight, version: 9, cpus: 2, pmu_type: 8, snapshot: 0\n"
                    "    unknown: 0x6060 0x0 0xaa\n"
                    "    cpu: 1, unit: ETMv3 or PTM, ETMCR: 0xc1, ETMTRACEIDR: 0x12, "
                    "ETMCCER: 0xcc, ETMIDR: 0x1d, more: 0xee\n");
    program_result_free(&result);
}

static void a_file_with_no_trace_says_so(void **state)
{
    const char *const choices[] = {"--packets", "--ranges"};
    for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
        struct test_file file = begin_file(*state, SAMPLE_IP);
        ADD_RECORD(&file, RECORD_SAMPLE, 0, 0x1000);
        struct program_result result = dump_file(&file, choices[i]);
        assert_string_equal(result.output, "");
        assert_contains(result.errors, "no CoreSight trace");
        program_result_free(&result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_sample_shows_every_field),
        IN_SCRATCH(odd_records_are_named_and_passed),
        IN_SCRATCH(metadata_that_cannot_be_decoded_is_shown),
        IN_SCRATCH(a_file_with_no_trace_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
