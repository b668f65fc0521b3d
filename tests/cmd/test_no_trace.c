// A perf.data of ordinary samples has no instructions, and each command must say why.
#include "auxtrace/perf_writer.h"
#include "base/packer.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

enum {
    SAMPLE_COUNT = 3
};

static void add_cycles_attr(struct perf_writer *writer)
{
    struct packer attr = {0};
    pack_u32(&attr, ATTR_TYPE_HARDWARE);
    pack_u32(&attr, PERF_FIRST_ATTR_SIZE);
    pack_u64(&attr, 0);    // cycles
    pack_u64(&attr, 1000); // the period
    pack_u64(&attr, SAMPLE_IP);
    pack_align(&attr, PERF_FIRST_ATTR_SIZE);
    assert_false(attr.failed);
    const uint64_t id = 1;
    assert_no_error(perf_writer_add_attr(writer, attr.bytes.items, attr.bytes.count, &id, 1));
    packer_free(&attr);
}

static void write_samples(const char *path)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    struct perf_writer *writer = NULL;
    assert_no_error(perf_writer_new(file, path, PERF_FORM_FILE, &writer));
    add_cycles_attr(writer);
    const uint64_t ip = htole64(0x1000);
    for (int i = 0; i < SAMPLE_COUNT; i++)
        assert_no_error(
            perf_writer_add_record(writer, RECORD_SAMPLE, MISC_MODE_USER, &ip, sizeof(ip)));
    assert_no_error(perf_writer_finish(writer));
    perf_writer_free(writer);
    assert_int_equal(fclose(file), 0);
}

static void commands_say_that_there_are_only_samples(void **state)
{
    char *path = format_text("%s/perf.data", (const char *)*state);
    write_samples(path);
    struct program_result results[] = {
        RUN_ETMSCOPE("report", "-i", path),
        RUN_ETMSCOPE("check", "-i", path),
        RUN_ETMSCOPE("export", "--format", "folded", "-o", "-", "-i", path),
    };
    for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
        assert_int_equal(results[i].status, 1);
        assert_contains(results[i].errors, "no CoreSight trace, only 3 samples");
        program_result_free(&results[i]);
    }
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(commands_say_that_there_are_only_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
