// perf.data as a directory, as simpleperf writes it, and as many versions of perf have.
#include "tests/auxtrace/recording.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"
#include "timeline/capture.h"

#include <json.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_in(const char *folder, const char *name, struct packer *bytes)
{
    char *path = format_text("%s/%s", folder, name);
    write_whole_file(path, bytes->bytes.items, bytes->bytes.count);
    packer_free(bytes);
    free(path);
}

static void a_directory_is_merged_by_time(void **state)
{
    const char *folder = *state;
    AUTO(trace_case_free) struct trace_case *story = story_build(folder, STORY_FILE);
    const char *symfs = story->symfs_path;
    struct recording *recording = recording_load(story->capture_path);
    struct packer all = recording_take_records(recording);
    struct packer parts[2] = {0};
    size_t samples = 0;
    struct cursor records = cursor_over_packer(&all);
    for (struct raw_record record; raw_record_next(&records, &record);)
        pack_raw_record(record.type == RECORD_SAMPLE ? &parts[samples++ % 2] : &recording->records,
                        &record);
    packer_free(&all);
    pack_u64(&recording->features[FEATURE_DIR_FORMAT], 1);
    char *main_file = format_text("%s/data", folder);
    recording_save(recording, main_file);
    write_in(folder, "data.1", &parts[0]);
    write_in(folder, "data.2", &parts[1]);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", folder, "--symfs", symfs), "lacks data.0");

    write_in(folder, "data.0", &(struct packer){0});
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", folder, "--symfs", symfs), NULL);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", main_file, "--symfs", symfs), NULL);
    free(main_file);
}

static void a_directorys_kcore_dir_is_searched(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    char *main_file = format_text("%s/data", (char *)*state);
    char *kcore_dir = format_text("%s/kcore_dir", (char *)*state);
    assert_int_equal(rename(story->capture_path, main_file), 0);
    assert_int_equal(mkdir(kcore_dir, 0700), 0);
    AUTO(capture_free) struct capture *capture = NULL;
    assert_no_error(capture_open(&(struct capture_options){.path = *state}, &capture));
    assert_string_equal(capture->machine->images.finder.paths.kcore_dir, kcore_dir);
    free(main_file);
    free(kcore_dir);
}

/** Moves the tracepoint formats into simpleperf's record, made too large for 16 bits. */
static struct packer take_tracing_record(struct recording *recording)
{
    struct packer *formats = &recording->features[FEATURE_TRACING_DATA];
    struct packer body = {0};
    pack_u32(&body, (uint32_t)formats->bytes.count);
    pack_packer(&body, formats);
    pack_zeros(&body, 100001);
    struct packer record = {0};
    pack_record(&record, RECORD_SIMPLEPERF_TRACING_DATA, body.bytes.items, body.bytes.count);
    packer_free(&body);
    packer_free(formats);
    return record;
}

static void pack_split(struct packer *records, struct cursor whole)
{
    while (whole.left) {
        struct cursor part =
            cursor_split(&whole, min_u64(whole.left, UINT16_MAX - PERF_RECORD_HEADER_SIZE));
        pack_record(records, RECORD_SIMPLEPERF_SPLIT, part.at, part.left);
    }
    pack_record(records, RECORD_SIMPLEPERF_SPLIT_END, NULL, 0);
}

static void rewrite_as_simpleperf(const char *path, bool is_split)
{
    struct recording *recording = recording_load(path);
    struct packer all = recording_take_records(recording);
    struct packer tracing = take_tracing_record(recording);
    if (is_split)
        pack_split(&recording->records, cursor_over_packer(&tracing));
    else
        pack_packer(&recording->records, &tracing);
    pack_record(&recording->records, RECORD_SIMPLEPERF_DEBUG, "odd", 3);

    struct cursor records = cursor_over_packer(&all);
    for (struct raw_record record; raw_record_next(&records, &record);) {
        bool is_first = record.type == RECORD_MMAP2 || record.type == RECORD_COMM;
        pack_raw_record(is_first ? &recording->features[FEATURE_SIMPLEPERF_FIRST_RECORDS]
                                 : &recording->records,
                        &record);
    }
    packer_free(&recording->features[FEATURE_EVENT_DESC]);
    struct packer *meta = &recording->features[FEATURE_SIMPLEPERF_META_INFO];
    pack_string(meta, "simpleperf_version");
    pack_string(meta, "1");
    pack_string(meta, "event_type_info");
    pack_string(meta, "cpu-clock,1,0\nits-dummy,1,9\npage-faults,1,2");
    packer_free(&tracing);
    packer_free(&all);
    recording_save(recording, path);
}

static void simpleperfs_records_and_features_are_read(void **state)
{
    for (int is_split = 0; is_split <= 1; is_split++) {
        AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
        const char *path = story->capture_path;
        rewrite_as_simpleperf(path, is_split);
        story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", path, "--symfs", story->symfs_path),
                          NULL);
        AUTO(capture_free) struct capture *capture = NULL;
        assert_no_error(capture_open(&(struct capture_options){.path = path}, &capture));
        assert_int_equal(capture->unknown_records + capture->unknown_features, 0);
        assert_string_equal(capture->file->attrs.attrs.items[1]->name, "its-dummy");
    }
}

static void splits_that_do_not_join_are_skipped(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    struct recording *recording = recording_load(story->capture_path);
    pack_record(&recording->records, RECORD_SIMPLEPERF_SPLIT_END, NULL, 0);
    pack_split(&recording->records, cursor_over("\x01\x80\0\0\xff\xff\xff\xff", 8));
    recording_save(recording, story->capture_path);
    story_assert_told(
        RUN_ETMSCOPE(STORY_SCRIPT, "-i", story->capture_path, "--symfs", story->symfs_path),
        "SPLIT records do not join up");
}

static void simpleperfs_late_ids_name_their_events(void **state)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(*state, STORY_FILE);
    struct recording *recording = recording_load(story->capture_path);
    const uint64_t body[] = {htole64(2), htole64(1), htole64(900), htole64(99), htole64(901)};
    pack_record(&recording->records, RECORD_SIMPLEPERF_EVENT_ID, body, sizeof(body));
    recording_save(recording, story->capture_path);
    AUTO(capture_free) struct capture *capture = NULL;
    assert_no_error(capture_open(&(struct capture_options){.path = story->capture_path}, &capture));
    const struct attr_list *attrs = &capture->file->attrs;
    assert_ptr_equal(attr_list_find_id(attrs, 900)->attr, attrs->attrs.items[1]);
    assert_null(attr_list_find_id(attrs, 901));
}

static void branch_lists_in_place_of_trace_are_named(void **state)
{
    AUTO(trace_case_free)
    struct trace_case *story = story_build_other(
        *state, "code app at 0x1000 main: ret\ncpu 0\nthread tid=7 maps=app\n", 0);
    struct recording *recording = recording_load(story->capture_path);
    pack_string(&recording->features[FEATURE_SIMPLEPERF_BRANCH_LISTS], "protobuf");
    recording_save(recording, story->capture_path);
    assert_refused(RUN_ETMSCOPE("report", "-i", story->capture_path), "branch lists");
}

static void check_sample_count(const char *path, int64_t expected)
{
    struct program_result info = RUN_ETMSCOPE("info", "--format", "json", "-i", path);
    if (strstr(info.errors, "without libzstd")) {
        print_message("skipped %s: %s", path, info.errors);
        program_result_free(&info);
        return;
    }
    struct json_object *document = json_tokener_parse(info.output);
    struct json_object *records = json_object_object_get(document, "records");
    assert_int_equal(json_object_get_int64(json_object_object_get(records, "SAMPLE")), expected);
    json_object_put(document);
    program_result_free(&info);

    struct program_result script = RUN_ETMSCOPE("script", "-F", "tid", "-i", path);
    int64_t lines = 0;
    for (const char *at = script.output; (at = strchr(at, '\n')); at++)
        lines++;
    assert_int_equal(lines, expected);
    program_result_free(&script);
}

static void real_files_have_the_samples_that_perf_counts(void **state)
{
    (void)state;
    char *folder = shared_path_or_skip("captures/perf-files");
    char *list = format_text("%s/sample-counts.json", folder);
    struct json_object *counts = json_object_from_file(list);
    assert_true(json_object_object_length(counts) > 0);
    json_object_object_foreach(counts, name, count)
    {
        char *path = format_text("%s/%s", folder, name);
        check_sample_count(path, json_object_get_int64(count));
        free(path);
    }
    json_object_put(counts);
    free(list);
    free(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_directory_is_merged_by_time),
        IN_SCRATCH(a_directorys_kcore_dir_is_searched),
        IN_SCRATCH(simpleperfs_records_and_features_are_read),
        IN_SCRATCH(splits_that_do_not_join_are_skipped),
        IN_SCRATCH(simpleperfs_late_ids_name_their_events),
        IN_SCRATCH(branch_lists_in_place_of_trace_are_named),
        IN_SCRATCH(real_files_have_the_samples_that_perf_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
