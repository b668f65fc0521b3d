// The expected bytes are laid out by hand, from the description of the perf.data format.
#include "auxtrace/perf_writer.h"
#include "base/cursor.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <unistd.h>

#define HEADER(type, misc, size) ((type) | (uint64_t)(misc) << 32 | (uint64_t)(size) << 48)
#define MAGIC UINT64_C(0x32454c4946524550)

// The writer does not look into these, so short stand-ins will do.
static const uint8_t attr[8] = {0xa7};
static const uint64_t ids[] = {41, 42};
static const uint8_t body[8] = {0xb0};
static const uint8_t payload[8] = {0xc0};
static const uint8_t section[8] = {0xd0};

static struct perf_writer *new_writer(FILE *file, enum perf_form form)
{
    struct perf_writer *writer = NULL;
    assert_non_null(file);
    assert_no_error(perf_writer_new(file, "out.data", form, &writer));
    return writer;
}

static void write_one_of_everything(FILE *file, enum perf_form form)
{
    struct perf_writer *writer = new_writer(file, form);
    assert_no_error(perf_writer_add_attr(writer, attr, sizeof(attr), ids, ARRAY_SIZE(ids)));
    assert_no_error(perf_writer_add_feature(writer, FEATURE_ARCH, section, sizeof(section)));
    assert_no_error(perf_writer_add_feature(writer, FEATURE_TRACING_DATA, payload, 8));
    assert_no_error(perf_writer_add_record(writer, RECORD_AUXTRACE, 2, body, sizeof(body)));
    assert_no_error(perf_writer_add_payload(writer, payload, sizeof(payload)));
    assert_no_error(perf_writer_finish(writer));
    perf_writer_free(writer);
}

static void assert_words_and_close(FILE *file, const uint64_t *words, size_t count)
{
    size_t size;
    char *bytes = read_whole_stream(file, &size);
    assert_int_equal(size, count * sizeof(*words));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(load_u64(bytes + i * sizeof(*words)), words[i]);
    free(bytes);
    fclose(file);
}

static void file_form_has_tables_and_an_index(void **state)
{
    (void)state;
    // clang-format off
    static const uint64_t expected[] = {
        MAGIC, 104, 24, 120, 24, 144, 24, 0, 0,    // sizes, and the attr and data sections
        1 << 1 | 1 << 6 | 1 << 18, 0, 0, 0,        // features
        41, 42,                                    // at 104
        0xa7, 104, 16,                             // at 120
        HEADER(71, 2, 16), 0xb0, 0xc0,             // at 144
        216, 8, 224, 8, 232, 24,                   // at 168: where the features are
        0xc0, 0xd0, 1, 144, 16,
    };
    // clang-format on
    FILE *file = tmpfile();
    write_one_of_everything(file, PERF_FORM_FILE);
    assert_words_and_close(file, expected, ARRAY_SIZE(expected));
}

static void pipe_form_is_all_records(void **state)
{
    (void)state;
    // clang-format off
    static const uint64_t expected[] = {
        MAGIC, 16,
        HEADER(64, 0, 32), 0xa7, 41, 42,
        HEADER(80, 0, 24), 6, 0xd0,
        HEADER(66, 0, 16), 8, 0xc0,
        HEADER(71, 2, 16), 0xb0, 0xc0,
    };
    // clang-format on
    FILE *file = tmpfile();
    write_one_of_everything(file, PERF_FORM_PIPE);
    assert_words_and_close(file, expected, ARRAY_SIZE(expected));
}

static void refuses_what_the_format_cannot_hold(void **state)
{
    (void)state;
    static const uint8_t large[UINT16_MAX];
    FILE *file = tmpfile();
    struct perf_writer *writer = new_writer(file, PERF_FORM_FILE);
    assert_error(perf_writer_add_record(writer, RECORD_SAMPLE, 0, large, sizeof(large)),
                 ERROR_USAGE, "too many");
    assert_no_error(perf_writer_add_record(writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
    assert_error(perf_writer_add_attr(writer, attr, sizeof(attr), ids, 1), ERROR_USAGE,
                 "before any record");
    perf_writer_free(writer);
    fclose(file);
}

static void file_form_refuses_a_pipe(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    FILE *file = fdopen(ends[1], "wb");
    struct perf_writer *writer = NULL;
    assert_error(perf_writer_new(file, "-", PERF_FORM_FILE, &writer), ERROR_USAGE, "pipe form");
    fclose(file);
    close(ends[0]);
}

static void a_full_output_is_an_error(void **state)
{
    (void)state;
    char room[8];
    FILE *file = fmemopen(room, sizeof(room), "wb");
    struct perf_writer *writer = new_writer(file, PERF_FORM_PIPE);
    assert_error(perf_writer_finish(writer), ERROR_SYSTEM, "cannot write out.data");
    perf_writer_free(writer);
    fclose(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(file_form_has_tables_and_an_index),
        cmocka_unit_test(pipe_form_is_all_records),
        cmocka_unit_test(refuses_what_the_format_cannot_hold),
        cmocka_unit_test(file_form_refuses_a_pipe),
        cmocka_unit_test(a_full_output_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
