// Opening captures of each kind, and their totals, through the shared library.
#include "tests/api/outcome.h"
#include "tests/support/files.h"
#include "tests/support/libraries.h"
#include "tests/support/shell.h"
#include "tests/support/story.h"

#include <etmscope/etmscope.h>

#include <unistd.h>

static uint64_t count_instructions(const char *path, const struct etmscope_capture_options *options,
                                   enum etmscope_engine engine, int32_t tid)
{
    struct etmscope_capture *capture = NULL;
    assert_succeeds(etmscope_capture_open(path, options, &capture));
    struct etmscope_reader_options how = {.size = sizeof(how), .engine = engine, .jobs = 3};
    struct etmscope_reader *reader = NULL;
    assert_succeeds(etmscope_reader_open(capture, &how, &reader));
    uint64_t count = 0;
    for (const struct etmscope_event *event; (event = next_event(reader));) {
        assert_int_not_equal(event->kind, ETMSCOPE_EVENT_GAP);
        for (size_t i = 0; event->tid == tid && i < event->range_count; i++)
            count += event->ranges[i].instructions;
    }
    etmscope_reader_free(reader);
    etmscope_capture_free(capture);
    return count;
}

static void the_demo_gives_what_qemu_counted(void **state)
{
    (void)state;
    char *path = source_path("test-data/demo/perf.data");
    char *folder = source_path("test-data/demo/symfs/opt");
    const char *const symdirs[] = {folder, NULL};
    struct etmscope_capture_options options = {.size = sizeof(options), .symdirs = symdirs};
    // From expected.json.
    assert_int_equal(count_instructions(path, &options, ETMSCOPE_ENGINE_FAST, 4101), 314982);
    assert_int_equal(count_instructions(path, &options, ETMSCOPE_ENGINE_OPENCSD, 4102), 638471);
    free(folder);
    free(path);
}

static void an_archive_opens_and_leaves_nothing(void **state)
{
    need_libarchive();
    char *path = source_path("test-data/archives/version-1.tar.zst");
    struct etmscope_capture_options options = {.size = sizeof(options), .temp_dir = *state};
    // The blr, svc and cbz of version-1.trace, one in each of its binaries.
    assert_int_equal(count_instructions(path, &options, ETMSCOPE_ENGINE_AUTO, 7), 3);

    struct etmscope_capture *capture = NULL;
    struct etmscope_reader *reader = NULL;
    assert_succeeds(etmscope_capture_open(path, &options, &capture));
    assert_succeeds(etmscope_reader_open(capture, NULL, &reader));
    while (next_event(reader))
        continue;
    assert_contains(etmscope_reader_warning(reader, 0), "version-1.tar.zst:vmlinux, which");
    etmscope_reader_free(reader);
    etmscope_capture_free(capture);

    struct program_result left = RUN_COMMAND("ls", "-A", *state);
    assert_string_equal(left.output, "");
    program_result_free(&left);
    free(path);
}

/** Frees @capture. */
static struct etmscope_totals read_totals(struct etmscope_capture *capture)
{
    struct etmscope_reader *reader = NULL;
    assert_succeeds(etmscope_reader_open(capture, NULL, &reader));
    struct etmscope_totals totals = {.size = sizeof(totals)};
    assert_false(etmscope_reader_totals(reader, &totals) || totals.is_whole);
    while (next_event(reader))
        continue;
    assert_true(etmscope_reader_totals(reader, &totals));
    etmscope_reader_free(reader);
    etmscope_capture_free(capture);
    return totals;
}

/** With paths that are relative to @folder, which is left before anything is decoded. */
static struct etmscope_totals totals_in(const char *folder, const char *path,
                                        struct etmscope_capture_options options)
{
    assert_int_equal(chdir(folder), 0);
    options.size = sizeof(options);
    struct etmscope_capture *capture = NULL;
    assert_succeeds(etmscope_capture_open(path, &options, &capture));
    assert_int_equal(chdir("/"), 0);
    return read_totals(capture);
}

// The story has four instructions.
static void totals_say_what_is_lacking(void **state)
{
    trace_case_free(story_build(*state, STORY_FILE));
    shell_run(*state, "set -- $(od -An -tu8 -j40 -N16 perf.data)\n"
                      "head -c $(($1 + $2 - 4)) perf.data >cut");
    struct etmscope_capture_options with_code = {.symfs = "symfs"};
    struct etmscope_totals totals = totals_in(*state, "perf.data", with_code);
    assert_true(totals.is_whole && !totals.is_cut_off && totals.instructions == 4);
    totals = totals_in(*state, "cut", with_code);
    assert_true(!totals.is_whole && totals.is_cut_off && totals.gaps == 0);
    totals = totals_in(*state, "perf.data", (struct etmscope_capture_options){0});
    assert_true(!totals.is_whole && totals.gaps > 0 && totals.instructions == 0);
}

static void the_build_id_folder_may_be_a_tarball(void **state)
{
    need_libarchive();
    trace_case_free(story_build(*state, STORY_FILE));
    shell_run(*state, "id=$(aarch64-linux-gnu-readelf -n symfs/app | sed -n 's/.*Build ID: //p')\n"
                      "place=.build-id/${id%\"${id#??}\"}/${id#??}\n"
                      "mkdir -p $place; mv symfs/app $place/elf; tar cf cache.tar .build-id");
    struct etmscope_capture_options options = {.buildid_dir = "cache.tar", .temp_dir = "symfs"};
    assert_int_equal(totals_in(*state, "perf.data", options).instructions, 4);
}

static void what_is_not_there_is_an_error(void **state)
{
    (void)state;
    static const char *const folders[] = {"/", "/absent", NULL};
    static const struct etmscope_capture_options rows[] = {
        {.symfs = "/absent"},   {.buildid_dir = "/absent"}, {.symdirs = folders},
        {.vmlinux = "/absent"}, {.kallsyms = "/absent"},
    };
    char *demo = source_path("test-data/demo/perf.data");
    struct etmscope_capture *capture = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct etmscope_capture_options options = rows[i];
        options.size = sizeof(options);
        assert_fails(etmscope_capture_open(demo, &options, &capture), ETMSCOPE_ERROR_SYSTEM,
                     "/absent");
    }
    char *counts = source_path("test-data/counts/version-1.counts");
    assert_fails(etmscope_capture_open(counts, NULL, &capture), ETMSCOPE_ERROR_UNSUPPORTED,
                 "holds no events");
    free(counts);
    free(demo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_demo_gives_what_qemu_counted),
        IN_SCRATCH(an_archive_opens_and_leaves_nothing),
        IN_SCRATCH(totals_say_what_is_lacking),
        IN_SCRATCH(the_build_id_folder_may_be_a_tarball),
        cmocka_unit_test(what_is_not_there_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
