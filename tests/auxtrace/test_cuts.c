// A capture that is cut at any byte, or whose `perf record` was killed there, gives all that is
// whole and nothing else.
#include "tests/auxtrace/recording.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"
#include "timeline/timeline.h"

#include <unistd.h>

enum {
    DATA_SIZE_AT = 48,
    INSTRUCTIONS_IN_PIECE = 2, // of the story
};

struct contents {
    uint64_t samples;
    uint64_t whole_pieces;
    uint64_t begun_pieces;
};

static struct contents contents_before(const struct recording *recording, size_t cut)
{
    struct contents contents = {0};
    struct cursor records = cursor_over_packer(&recording->records);
    size_t end_of_records = recording->head.bytes.count + records.left;
    for (struct raw_record record; raw_record_next(&records, &record);) {
        size_t end = end_of_records - records.left;
        contents.samples += record.type == RECORD_SAMPLE && end <= cut;
        contents.whole_pieces += record.type == RECORD_AUXTRACE && end <= cut;
        contents.begun_pieces += record.type == RECORD_AUXTRACE && end - record.payload.left < cut;
    }
    return contents;
}

static void check_cut(const struct trace_case *story, const struct recording *recording, size_t cut)
{
    struct capture_options options = {.path = story->capture_path,
                                      .search.symfs = story->symfs_path};
    AUTO(capture_free) struct capture *capture = NULL;
    AUTO(error_free) struct error *error = capture_open(&options, &capture);
    if (cut < recording->head.bytes.count) {
        assert_true(error && error->code == ERROR_FORMAT);
        return;
    }
    assert_no_error(TAKE(error));
    AUTO(timeline_free) struct timeline *timeline = NULL;
    assert_no_error(timeline_open(capture, &(struct timeline_options){0}, &timeline));
    assert_no_error(timeline_drain(timeline));

    const struct tally *tally = timeline_tally(timeline);
    struct contents expected = contents_before(recording, cut);
    assert_int_equal(tally->recorded_samples, expected.samples);
    assert_in_range(tally->instructions, INSTRUCTIONS_IN_PIECE * expected.whole_pieces,
                    INSTRUCTIONS_IN_PIECE * expected.begun_pieces);
    // Nothing can show that a pipe's form was cut between two records.
    if (!recording->is_pipe && cut > recording->head.bytes.count)
        assert_contains(capture->notes.count ? capture->notes.items[0] : "", "cut off");
}

static void check_every_cut(const char *folder, enum story_variant variant, bool is_killed)
{
    AUTO(trace_case_free) struct trace_case *story = story_build(folder, variant);
    struct recording *recording = recording_load(story->capture_path);
    size_t size;
    char *bytes = read_whole_file(story->capture_path, &size);
    assert_int_equal(contents_before(recording, size).whole_pieces, 2);
    if (is_killed) {
        memset(bytes + DATA_SIZE_AT, 0, sizeof(uint64_t));
        size = recording->head.bytes.count + recording->records.bytes.count + 1;
        write_whole_file(story->capture_path, bytes, size);
    }
    while (size-- > 0) {
        assert_int_equal(truncate(story->capture_path, (off_t)size), 0);
        check_cut(story, recording, size);
    }
    free(bytes);
    recording_free(recording);
}

static void a_file_cut_anywhere(void **state)
{
    check_every_cut(*state, STORY_FILE, false);
}

static void a_pipe_cut_anywhere(void **state)
{
    check_every_cut(*state, STORY_PIPE, false);
}

static void a_recording_killed_anywhere(void **state)
{
    check_every_cut(*state, STORY_FILE, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_file_cut_anywhere),
        IN_SCRATCH(a_pipe_cut_anywhere),
        IN_SCRATCH(a_recording_killed_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
