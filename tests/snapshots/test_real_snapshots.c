// Decodes OpenCSD's test snapshots, if they are at hand, and compares with what OpenCSD 1.8.0 made
// of them: NAME.runs.xz has a line of TRACE_ID START END COUNT for each run of adjoining ranges.
#include "tests/snapshots/sample.h"
#include "tests/support/files.h"
#include "tests/support/libraries.h"
#include "tests/support/testing.h"
#include "timeline/timeline.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define SNAPSHOTS "captures/snapshots"

struct run {
    uint64_t start;
    uint64_t end;
    uint64_t instructions;
};

typedef VEC(struct run) run_list;

struct decoding {
    run_list runs[TRACE_ID_COUNT];
    uint64_t wrong_code_gaps;
};

static void add_run(run_list *runs, struct run run)
{
    if (runs->count && VEC_LAST(runs)->end == run.start) {
        VEC_LAST(runs)->end = run.end;
        VEC_LAST(runs)->instructions += run.instructions;
    } else if (!VEC_PUSH(runs, run)) {
        fail_test("out of memory");
    }
}

static void decoding_free(struct decoding *decoding)
{
    for (size_t id = 0; id < TRACE_ID_COUNT; id++)
        VEC_FREE(&decoding->runs[id]);
}

static void decode(const char *path, enum engine_kind engine, struct decoding *decoding)
{
    struct capture *capture = NULL;
    struct timeline *timeline = NULL;
    assert_no_error(capture_open(&(struct capture_options){.path = path}, &capture));
    struct timeline_options options = {.engine = engine, .thread_count = 2};
    assert_no_error(timeline_open(capture, &options, &timeline));
    const struct event *event = NULL;
    for (assert_no_error(timeline_next(timeline, &event)); event;
         assert_no_error(timeline_next(timeline, &event))) {
        for (size_t i = 0; event->kind == EVENT_RANGES && i < event->range_count; i++) {
            const struct range *range = &event->ranges[i];
            add_run(&decoding->runs[event->trace_id],
                    (struct run){range->start, range_end(range), range->instructions});
        }
    }
    decoding->wrong_code_gaps = timeline_tally(timeline)->by_reason[GAP_WRONG_CODE].gaps;
    timeline_free(timeline);
    capture_free(capture);
}

static char *read_compressed(char *path)
{
    FILE *output = tmpfile();
    assert_non_null(output);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    char program[] = "xzcat";
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, program, &actions, NULL, (char *[]){program, path, NULL}, environ) ==
        0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0)
        fail_test("xzcat cannot read %s", path);
    char *text = read_whole_stream(output, NULL);
    fclose(output);
    return text;
}

static void read_expected(const char *snapshot, struct decoding *expected)
{
    char *path = format_text("%s.runs.xz", snapshot);
    char *text = read_compressed(path);
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!*line || *line == '#')
            continue;
        uint64_t id = strtoull(line, &line, 16);
        struct run run = {.start = strtoull(line, &line, 16)};
        run.end = strtoull(line, &line, 16);
        run.instructions = strtoull(line, NULL, 10);
        add_run(&expected->runs[id % TRACE_ID_COUNT], run);
    }
    free(text);
    free(path);
}

static void check_snapshot(const char *path, enum engine_kind engine,
                           const struct decoding *expected)
{
    struct decoding actual = {0};
    decode(path, engine, &actual);
    for (size_t id = 0; id < TRACE_ID_COUNT; id++) {
        const run_list *wanted = &expected->runs[id];
        const run_list *got = &actual.runs[id];
        if (got->count != wanted->count ||
            (got->count && memcmp(got->items, wanted->items, got->count * sizeof(struct run)) != 0))
            fail_test("%s, engine %s: the runs of trace ID %#zx differ", path, engine_name(engine),
                      id);
    }
    if (actual.wrong_code_gaps)
        fail_test("%s, engine %s: sound code is taken for wrong", path, engine_name(engine));
    decoding_free(&actual);
}

/** sets.txt says `default` of those that both engines decode, and `all` of those that one does. */
static void scored_snapshots_are_exact(void **state)
{
    (void)state;
    skip_without_snapshots();
    char *list_path = shared_path_or_skip(SNAPSHOTS "/sets.txt");
    char *list = read_whole_file(list_path, NULL);
    char *folder = shared_path_or_skip(SNAPSHOTS);
    size_t checked = 0;
    char *rest = list;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " \t");
        if (*name == '#' || !line || strstr(line, "unscored"))
            continue;
        char *path = format_text("%s/%s", folder, name);
        struct decoding expected = {0};
        read_expected(path, &expected);
        check_snapshot(path, ENGINE_AUTO, &expected);
        if (strstr(line, "default"))
            check_snapshot(path, ENGINE_OPENCSD, &expected);
        decoding_free(&expected);
        free(path);
        checked++;
    }
    assert_true(checked > 0);
    free(folder);
    free(list);
    free(list_path);
}

static void kernel_dump_that_does_not_match_is_noticed(void **state)
{
    (void)state;
    skip_without_snapshots();
    char *path = shared_path_or_skip(SNAPSHOTS "/juno_r1_1");
    struct decoding actual = {0};
    decode(path, ENGINE_AUTO, &actual);
    assert_true(actual.wrong_code_gaps > 0);
    decoding_free(&actual);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scored_snapshots_are_exact),
        cmocka_unit_test(kernel_dump_that_does_not_match_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
