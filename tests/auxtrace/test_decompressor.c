// Captures that `perf record -z` and `simpleperf record -z` compressed.
#include "tests/auxtrace/recording.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <zstd.h>

enum {
    PART_BYTES = 21 // less than any sample, so that inner records straddle outer ones
};

struct compressor {
    uint32_t type;
    ZSTD_CCtx *context;
    struct packer *output;
};

/** One outer record. The stream is flushed but, as in perf, never ended. */
static void compress_part(struct compressor *compressor, struct cursor part)
{
    uint8_t bytes[4096];
    ZSTD_outBuffer out = {bytes, sizeof(bytes), 0};
    ZSTD_inBuffer in = {part.at, part.left, 0};
    assert_int_equal(ZSTD_compressStream2(compressor->context, &out, &in, ZSTD_e_flush), 0);
    struct packer body = {0};
    if (compressor->type == RECORD_COMPRESSED2)
        pack_u64(&body, out.pos);
    pack_bytes(&body, bytes, out.pos);
    if (compressor->type == RECORD_COMPRESSED2)
        pack_align(&body, sizeof(uint64_t));
    pack_record(compressor->output, compressor->type, body.bytes.items, body.bytes.count);
    packer_free(&body);
}

/** Compresses @pending, and empties it. */
static void compress_pending(struct compressor *compressor, struct packer *pending)
{
    for (struct cursor rest = cursor_over_packer(pending); rest.left;)
        compress_part(compressor, cursor_split(&rest, min_u64(rest.left, PART_BYTES)));
    packer_free(pending);
}

static void pack_compressed_stream(struct packer *output, uint32_t type, struct packer *records)
{
    struct compressor compressor = {type, ZSTD_createCCtx(), output};
    compress_pending(&compressor, records);
    ZSTD_freeCCtx(compressor.context);
}

static void pack_compressed_trace(struct packer *output, const struct raw_record *record)
{
    uint8_t frame[1024];
    size_t size = ZSTD_compress(frame, sizeof(frame), record->payload.at, record->payload.left, 3);
    assert_false(ZSTD_isError(size));
    struct cursor header = record->bytes;
    pack_bytes(output, cursor_bytes(&header, PERF_RECORD_HEADER_SIZE), PERF_RECORD_HEADER_SIZE);
    cursor_u64(&header);
    pack_u64(output, size);
    pack_bytes(output, header.at, header.left);
    pack_bytes(output, frame, size);
}

/** perf compresses the kernel's records only; simpleperf all of them, and the trace. */
static struct recording *load_compressed(const char *path, uint32_t type, bool as_simpleperf)
{
    struct recording *recording = recording_load(path);
    struct packer plain = recording_take_records(recording);
    struct compressor compressor = {type, ZSTD_createCCtx(), &recording->records};
    struct packer pending = {0};
    struct cursor records = cursor_over_packer(&plain);
    for (struct raw_record record; raw_record_next(&records, &record);) {
        if (as_simpleperf ? record.type != RECORD_AUXTRACE : record.type < RECORD_FIRST_USER_TYPE) {
            pack_raw_record(&pending, &record);
            continue;
        }
        compress_pending(&compressor, &pending);
        if (as_simpleperf)
            pack_compressed_trace(&recording->records, &record);
        else
            pack_raw_record(&recording->records, &record);
    }
    compress_pending(&compressor, &pending);
    ZSTD_freeCCtx(compressor.context);
    packer_free(&plain);
    return recording;
}

static struct program_result tell(const struct trace_case *story)
{
    return program_run((const char *const[]){STORY_SCRIPT, "--symfs", story->symfs_path, "-i",
                                             story->is_pipe ? "-" : story->capture_path, NULL},
                       story->is_pipe ? story->capture_path : NULL);
}

static void both_record_forms_are_read_from_files_and_pipes(void **state)
{
    static const uint32_t types[] = {RECORD_COMPRESSED, RECORD_COMPRESSED2};
    for (enum story_variant variant = STORY_FILE; variant <= STORY_PIPE; variant++) {
        for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
            AUTO(trace_case_free) struct trace_case *story = story_build(*state, variant);
            const char *path = story->capture_path;
            recording_save(load_compressed(path, types[i], false), path);
            story_assert_told(tell(story), NULL);
        }
    }
}

static void simpleperfs_trace_is_a_frame_of_its_own(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    const char *path = story->capture_path;
    recording_save(load_compressed(path, RECORD_COMPRESSED, true), path);
    story_assert_told(tell(story), NULL);
}

static void each_file_of_a_directory_is_a_stream(void **state)
{
    const char *folder = *state;
    AUTO(trace_case_free) struct trace_case *story = story_build(folder, STORY_FILE);
    struct recording *recording = recording_load(story->capture_path);
    struct packer all = recording_take_records(recording);
    struct cursor records = cursor_over_packer(&all);
    int parts = 0;
    for (struct raw_record record; raw_record_next(&records, &record);) {
        struct packer sample = {0};
        pack_raw_record(record.type == RECORD_SAMPLE ? &sample : &recording->records, &record);
        if (record.type != RECORD_SAMPLE)
            continue;
        if (parts == 0) // half a record, which must not swallow the next file's
            pack_bytes(&sample, record.bytes.at, record.bytes.left / 2);
        struct packer part = {0};
        pack_compressed_stream(&part, RECORD_COMPRESSED2, &sample);
        char *path = format_text("%s/data.%d", folder, parts++);
        write_whole_file(path, part.bytes.items, part.bytes.count);
        packer_free(&part);
        free(path);
    }
    packer_free(&all);
    char *main_file = format_text("%s/data", folder);
    recording_save(recording, main_file);
    free(main_file);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", folder, "--symfs", story->symfs_path),
                      "data.0 is cut off");
}

static void damage_keeps_what_came_before(void **state)
{
    static const struct {
        uint32_t type;
        const char *body;
    } damage[] = {
        {RECORD_COMPRESSED, "\xff\xff\xff\xff\xff\xff\xff\xff"},  // a block of no known type
        {RECORD_COMPRESSED2, "\xff\xff\xff\xff\xff\xff\xff\x7f"}, // more bytes than there are
    };
    for (size_t i = 0; i < ARRAY_SIZE(damage); i++) {
        AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
        struct recording *recording = load_compressed(story->capture_path, damage[i].type, false);
        pack_record(&recording->records, damage[i].type, damage[i].body, strlen(damage[i].body));
        recording_save(recording, story->capture_path);
        story_assert_told(tell(story), "does not expand");
    }
}

static void expansion_has_a_limit(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    struct recording *recording = recording_load(story->capture_path);
    static const uint8_t zeros[UINT16_MAX - PERF_RECORD_HEADER_SIZE];
    struct packer records = {0};
    while (records.bytes.count < MIB)
        pack_record(&records, RECORD_STAT, zeros, sizeof(zeros));
    struct compressor compressor = {RECORD_COMPRESSED, ZSTD_createCCtx(), &recording->records};
    for (int i = 0; i < 100; i++)
        compress_part(&compressor, cursor_over_packer(&records));
    ZSTD_freeCCtx(compressor.context);
    packer_free(&records);
    recording_save(recording, story->capture_path);
    assert_refused(tell(story), "expands beyond the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(both_record_forms_are_read_from_files_and_pipes),
        IN_SCRATCH(simpleperfs_trace_is_a_frame_of_its_own),
        IN_SCRATCH(each_file_of_a_directory_is_a_stream),
        IN_SCRATCH(damage_keeps_what_came_before),
        IN_SCRATCH(expansion_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
