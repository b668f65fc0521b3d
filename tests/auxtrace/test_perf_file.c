// Files that are not perf.data, are cut off, or hold what etmscope does not know.
#include "tests/auxtrace/recording.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"
#include "timeline/timeline.h"

#include <unistd.h>

enum {
    CUT_STRIDE = 7, // odd, to meet every place in a word
    DATA_SIZE_AT = 48,
};

static void what_is_no_capture_is_refused(void **state)
{
    char *path = format_text("%s/input", (char *)*state);
    assert_refused(RUN_ETMSCOPE("info", "-i", path), "No such file");
    write_whole_file(path, "", 0);
    assert_refused(RUN_ETMSCOPE("info", "-i", path), "is empty");
    write_whole_file(path, "#!/bin/sh\necho\n", 15);
    assert_refused(RUN_ETMSCOPE("info", "-i", path), "is not a perf.data file");
    write_whole_file(path, "2ELIFREP\0\0\0\0\0\0\0\x10", 16);
    assert_refused(RUN_ETMSCOPE("info", "-i", path), "big-endian");
    assert_refused(RUN_ETMSCOPE("info", "-i", *state), "is a folder");
    free(path);
}

/** What lies wholly within the first bytes of a recording. */
struct remains {
    uint64_t records;
    uint64_t samples;
    uint64_t buffers;
    bool ends_between_records;
};

static struct remains remains_of(const struct recording *recording, size_t size)
{
    size_t end = recording->head.bytes.count;
    struct remains remains = {.ends_between_records = size == end};
    struct cursor records = cursor_over_packer(&recording->records);
    for (struct raw_record record; raw_record_next(&records, &record);) {
        end += record.bytes.left;
        remains.records += end <= size;
        remains.samples += end <= size && record.type == RECORD_SAMPLE;
        end += record.payload.left;
        remains.buffers += end <= size && record.type == RECORD_AUXTRACE;
        remains.ends_between_records |= end == size;
    }
    return remains;
}

static void check_remains(const struct capture *capture, struct remains expected, bool is_pipe)
{
    uint64_t records = 0;
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        records += capture->records_by_type[type];
    assert_int_equal(records, expected.records);

    // A pipe does not say how long it is, so a cut between records looks like its end.
    if (!is_pipe || !expected.ends_between_records) {
        assert_true(capture->notes.count > 0);
        assert_contains(capture->notes.items[0], "is cut off");
    }

    AUTO(timeline_free) struct timeline *timeline = NULL;
    assert_no_error(
        timeline_open(capture, &(struct timeline_options){.thread_count = 1}, &timeline));
    assert_no_error(timeline_drain(timeline));
    const struct tally *tally = timeline_tally(timeline);
    assert_int_equal(tally->recorded_samples, expected.samples);
    // Each buffer holds two instructions, which may come before the place where it is cut.
    assert_in_range(tally->instructions, 2 * expected.buffers, 2 * expected.buffers + 2);
}

static void cut_everywhere(const char *folder, enum story_variant variant)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(folder, variant);
    struct recording *recording = recording_load(story->capture_path);
    size_t head_size = recording->head.bytes.count;
    struct capture_options options = {.path = story->capture_path,
                                      .search.symfs = story->symfs_path};
    size_t size;
    free(read_whole_file(story->capture_path, &size));
    while (size > 0) {
        size -= size > head_size + CUT_STRIDE ? CUT_STRIDE : 1;
        assert_int_equal(truncate(story->capture_path, (off_t)size), 0);
        AUTO(capture_free) struct capture *capture = NULL;
        struct error *error = capture_open(&options, &capture);
        if (size < head_size) {
            assert_error(error, ERROR_FORMAT,
                         size < strlen(PERF_MAGIC) ? "not a perf.data file" : "cut off");
        } else {
            assert_no_error(error);
            check_remains(capture, remains_of(recording, size), recording->is_pipe);
        }
    }
    recording_free(recording);
}

static void a_cut_file_gives_all_that_is_whole(void **state)
{
    cut_everywhere(*state, STORY_FILE);
}

static void a_cut_pipe_gives_all_that_is_whole(void **state)
{
    cut_everywhere(*state, STORY_PIPE);
}

static void a_killed_recording_gives_all_its_records(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    struct recording *recording = recording_load(story->capture_path);
    struct remains expected = remains_of(recording, SIZE_MAX);
    struct packer *file = &recording->head;
    memset(file->bytes.items + DATA_SIZE_AT, 0, sizeof(uint64_t));
    pack_packer(file, &recording->records);
    pack_u64(file, 0); // room that was never written
    write_whole_file(story->capture_path, file->bytes.items, file->bytes.count);
    recording_free(recording);

    AUTO(capture_free) struct capture *capture = NULL;
    assert_no_error(capture_open(
        &(struct capture_options){.path = story->capture_path, .search.symfs = story->symfs_path},
        &capture));
    check_remains(capture, expected, false);
    assert_contains(capture->notes.items[0], "was killed");
    assert_int_equal(capture->notes.count, 1);
}

static void a_whole_file_with_no_data_size_keeps_its_features(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    size_t size = 0;
    char *bytes = read_whole_file(story->capture_path, &size);
    memset(bytes + DATA_SIZE_AT, 0, sizeof(uint64_t));
    write_whole_file(story->capture_path, bytes, size);
    free(bytes);

    struct program_result result =
        RUN_ETMSCOPE(STORY_SCRIPT, "-v", "-i", story->capture_path, "--symfs", story->symfs_path);
    assert_null(strstr(result.errors, "damaged"));
    assert_contains(result.errors, "its build-id matches");
    story_assert_told(result, "is unfinished");
}

static void unknown_records_and_features_are_skipped_and_counted(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    const char *path = story->capture_path;
    struct recording *recording = recording_load(path);
    struct packer records = recording_take_records(recording);
    pack_record(&recording->records, 40, "new kernel", 10);
    pack_record(&recording->records, 200, "new perf", 8);
    pack_u32(&recording->records, 40000); // beyond simpleperf's types, so `misc` is not a size
    pack_u16(&recording->records, MISC_MODE_USER);
    pack_u16(&recording->records, PERF_RECORD_HEADER_SIZE);
    pack_packer(&recording->records, &records);
    packer_free(&records);
    pack_string(&recording->features[60], "new");
    pack_string(&recording->features[255], "newer");
    recording_save(recording, path);

    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", path, "--symfs", story->symfs_path), NULL);
    AUTO(capture_free) struct capture *capture = NULL;
    assert_no_error(capture_open(&(struct capture_options){.path = path}, &capture));
    assert_int_equal(capture->unknown_records, 3);
    assert_int_equal(capture->unknown_features, 2);
}

static void trace_of_another_kind_is_named_and_skipped(void **state)
{
    static const char *const names[] = {[1] = "holds Intel PT trace", [4] = "holds Arm SPE trace"};
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    for (uint8_t kind = 1; kind <= 4; kind += 3) {
        struct recording *recording = recording_load(story->capture_path);
        struct cursor records = cursor_over_packer(&recording->records);
        for (struct raw_record record; raw_record_next(&records, &record);) {
            if (record.type == RECORD_AUXTRACE_INFO)
                ((uint8_t *)record.bytes.at)[PERF_RECORD_HEADER_SIZE] = kind;
        }
        recording_save(recording, story->capture_path);
        struct program_result result =
            RUN_ETMSCOPE("script", "-F", "tid", "-i", story->capture_path);
        assert_contains(result.errors, names[kind]);
        assert_string_equal(result.output, "    7 \n    7 \n    7 \n");
        program_result_free(&result);
    }
}

static void add_attr(struct attr_list *attrs, uint64_t sample_type, uint64_t id)
{
    uint64_t words[8] = {[3] = htole64(sample_type), [5] = htole64(1 << ATTR_SAMPLE_ID_ALL)};
    id = htole64(id);
    assert_no_error(
        attr_list_add(attrs, cursor_over(words, sizeof(words)), cursor_over(&id, sizeof(id))));
}

static void an_overstated_size_does_not_move_the_trailer(void **state)
{
    (void)state;
    struct attr_list attrs = {0};
    add_attr(&attrs, SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_IDENTIFIER, 100);
    add_attr(&attrs, SAMPLE_TID | SAMPLE_TIME | SAMPLE_IDENTIFIER, 101);
    static const struct {
        uint32_t type;
        char body[32];
        size_t size;
    } kinds[] = {
        {RECORD_KSYMBOL, "address.size.ty.bpf_prog", 32},
        {RECORD_BPF_EVENT, "typ.id..the tag.", 16},
        {RECORD_TEXT_POKE, "address.\4\0\4\0old.new.", 24},
    };
    for (size_t i = 0; i < 2 * ARRAY_SIZE(kinds); i++) {
        struct packer body = {0};
        pack_bytes(&body, kinds[i / 2].body, kinds[i / 2].size);
        pack_i32(&body, 6);
        pack_i32(&body, 7);
        pack_u64(&body, 5000);
        pack_u64(&body, 101);
        for (size_t stale = 0; stale < i % 2 * 4; stale++) // the other event's trailer length
            pack_u64(&body, 0x5a5a5a5a);
        struct perf_record record = {.type = kinds[i / 2].type, .body = cursor_over_packer(&body)};
        struct record_origin origin = perf_record_origin(&record, &attrs);
        assert_ptr_equal(origin.attr, attrs.attrs.items[1]);
        assert_int_equal(origin.tid, 7);
        assert_int_equal(origin.time, 5000);
        packer_free(&body);
    }
    attr_list_free(&attrs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(what_is_no_capture_is_refused),
        IN_SCRATCH(a_cut_file_gives_all_that_is_whole),
        IN_SCRATCH(a_cut_pipe_gives_all_that_is_whole),
        IN_SCRATCH(a_killed_recording_gives_all_its_records),
        IN_SCRATCH(a_whole_file_with_no_data_size_keeps_its_features),
        IN_SCRATCH(unknown_records_and_features_are_skipped_and_counted),
        IN_SCRATCH(trace_of_another_kind_is_named_and_skipped),
        IN_SCRATCH(an_overstated_size_does_not_move_the_trailer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
