// What `perf archive` writes, what a hostile archive tries, and the folder that they go into.
#include "auxtrace/unpack.h"
#include "machine/elf_file.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/** Each test runs in a scratch folder that holds the story, with TMPDIR its empty `temp`. */
static int setup(void **state)
{
    unsetenv("TMPDIR");
    scratch_setup(state);
    trace_case_free(story_build(*state, STORY_FILE));
    return chdir(*state) || mkdir("temp", 0700) || setenv("TMPDIR", "temp", 1);
}

/** Fails if anything was left in `temp`. */
static int teardown(void **state)
{
    int failure = rmdir("temp");
    return chdir("/") || scratch_teardown(state) || failure;
}

static struct archive *tar_begin(const char *path, int filter)
{
    struct archive *tar = archive_write_new();
    assert_int_equal(archive_write_set_format_pax_restricted(tar), ARCHIVE_OK);
    assert_int_equal(archive_write_add_filter(tar, filter), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(tar, path), ARCHIVE_OK);
    return tar;
}

static struct archive_entry *entry_new(const char *path, mode_t type)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, type | 0644);
    return entry;
}

static void tar_add(struct archive *tar, struct archive_entry *entry)
{
    assert_int_equal(archive_write_header(tar, entry), ARCHIVE_OK);
    archive_entry_free(entry);
}

static void tar_add_file(struct archive *tar, const char *path, const char *from)
{
    size_t size;
    char *bytes = read_whole_file(from, &size);
    struct archive_entry *entry = entry_new(path, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)size);
    tar_add(tar, entry);
    assert_int_equal(archive_write_data(tar, bytes, size), size);
    free(bytes);
}

static void tar_add_link(struct archive *tar, const char *path, const char *target, bool is_hard)
{
    struct archive_entry *entry = entry_new(path, is_hard ? AE_IFREG : AE_IFLNK);
    if (is_hard)
        archive_entry_set_hardlink(entry, target);
    else
        archive_entry_set_symlink(entry, target);
    tar_add(tar, entry);
}

/** The link by which a cache leads to the story's binary. */
static char *link_of_app(void)
{
    AUTO(elf_file_free) struct elf_file *app = NULL;
    assert_no_error(elf_file_open("symfs/app", &app));
    char id[BUILD_ID_TEXT_SIZE];
    build_id_format(&app->build_id, id);
    return format_text(".build-id/%.2s/%s", id, id + 2);
}

static void write_cache(const char *path, int filter)
{
    struct archive *tar = tar_begin(path, filter);
    char *link = link_of_app();
    tar_add_link(tar, link, "../../app/id", false);
    tar_add(tar, entry_new("app/id/", AE_IFDIR));
    tar_add_file(tar, "app/id/elf", "symfs/app");
    archive_write_free(tar);
    free(link);
}

static void a_cache_is_read_in_each_compression(void **state)
{
    (void)state;
    static const int filters[] = {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_GZIP,
                                  ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD};
    for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
        write_cache("cache", filters[i]);
        story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "--buildid-dir", "cache"), NULL);
    }
}

static void the_wrapper_of_all_serves_both_options(void **state)
{
    (void)state;
    write_cache("cache", ARCHIVE_FILTER_BZIP2);
    struct archive *tar = tar_begin("all", ARCHIVE_FILTER_BZIP2);
    tar_add_file(tar, "runs/first.data", "perf.data");
    tar_add_file(tar, "perf.symbols.tar.bz2", "cache");
    archive_write_free(tar);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "--buildid-dir", "all"), NULL);
    assert_int_equal(unlink("perf.data"), 0);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "all"), NULL);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "all", "--buildid-dir", "symfs"), NULL);
}

static void the_wrong_file_gets_a_reason(void **state)
{
    (void)state;
    write_cache("cache", ARCHIVE_FILTER_GZIP);
    assert_refused(RUN_ETMSCOPE("report", "-i", "cache"), "Give it to --buildid-dir");
    assert_refused(program_run((const char *const[]){"report", "-i", "-", NULL}, "cache"),
                   "must be a file, not a pipe");
    assert_refused(RUN_ETMSCOPE("report", "--buildid-dir", "perf.data"), "not a tar archive");
    archive_write_free(tar_begin("empty", ARCHIVE_FILTER_GZIP));
    assert_refused(RUN_ETMSCOPE("report", "--buildid-dir", "empty"), "holds no .build-id");
    write_cache("cache", ARCHIVE_FILTER_NONE);
    assert_int_equal(truncate("cache", 2000), 0);
    assert_refused(RUN_ETMSCOPE("report", "--buildid-dir", "cache"), "cut off");
}

static struct error *unpack(const char *path, struct unpack_budget budget, note_list *notes)
{
    AUTO(source_free) struct source *source = NULL;
    assert_no_error(source_open(path, NULL, NULL, &source));
    struct unpack_finds finds = {0};
    struct error *error = unpack_tarball(source, "out", &budget, notes, &finds);
    free(finds.capture);
    free(finds.tarball);
    return error;
}

static void nothing_leads_out_of_the_folder(void **state)
{
    write_whole_file("secret", "kept", 4);
    char *absolute = format_text("%s/escaped", (char *)*state);
    struct archive *tar = tar_begin("hostile", ARCHIVE_FILTER_NONE);
    tar_add_file(tar, absolute, "secret"); // goes below the folder, as with tar
    tar_add_file(tar, "../escaped", "secret");
    tar_add_file(tar, "a/../../escaped", "secret");
    tar_add_link(tar, "up", "..", false);
    tar_add_file(tar, "up/escaped", "secret"); // so `up` is a plain folder
    tar_add_link(tar, ".build-id/far", *state, false);
    tar_add_link(tar, ".build-id/over", "../../secret", false);
    tar_add_link(tar, ".build-id/top", "..", false);
    tar_add_link(tar, ".build-id/aa/bb/fine", "../../../up", false);
    tar_add_file(tar, ".build-id/aa/bb/fine/through", "secret");
    tar_add_link(tar, "moved", ".build-id/aa/bb/fine", true);
    tar_add_link(tar, "hard", "../secret", true);
    tar_add(tar, entry_new("fifo", AE_IFIFO));
    archive_write_free(tar);
    free(absolute);

    note_list notes = {0};
    assert_no_error(unpack("hostile", unpack_budget_for(0), &notes));
    assert_contains(notes.items[0], "skipped 10 members");
    notes_free(&notes);
    static const char *const absent[] = {
        "escaped",        "out/.build-id/far", "out/.build-id/over", "out/.build-id/top",
        "out/up/through", "out/moved",         "out/hard",           "out/fifo",
    };
    struct stat status;
    for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
        assert_int_equal(lstat(absent[i], &status), -1);
    assert_int_equal(stat("out/.build-id/aa/bb/fine/escaped", &status), 0);
}

static void folders_count_towards_the_limit(void **state)
{
    (void)state;
    struct archive *tar = tar_begin("deep", ARCHIVE_FILTER_NONE);
    tar_add_file(tar, "a/b/c/d", "story.trace");
    archive_write_free(tar);
    note_list notes = {0};
    assert_error(unpack("deep", (struct unpack_budget){MIB, 3}, &notes), ERROR_FORMAT,
                 "files and folders, which is the limit");
}

static void expansion_has_a_limit(void **state)
{
    (void)state;
    struct archive *tar = tar_begin("large", ARCHIVE_FILTER_ZSTD);
    struct archive_entry *entry = entry_new("zeros", AE_IFREG);
    archive_entry_set_size(entry, 100 * MIB);
    tar_add(tar, entry);
    archive_write_free(tar); // which fills the file with zeros
    assert_refused(RUN_ETMSCOPE("report", "--buildid-dir", "large"), "expands beyond the limit");
}

static int count_in_temp(void)
{
    struct dirent **entries;
    int count = scandir("temp", &entries, NULL, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count - 2; // "." and ".."
}

static void assert_ends_by(pid_t program, int number)
{
    int status;
    assert_int_equal(waitpid(program, &status, 0), program);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), number);
}

/** Starts the program on a pipe, and returns once it has unpacked `cache` and is reading. */
static pid_t start_stalled(int output, int *feed)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    pid_t program =
        program_start((const char *const[]){"script", "--buildid-dir", "cache", "-i", "-", NULL},
                      ends[0], output);
    close(ends[0]);
    static const char more_than_a_pipe_holds[2 * MIB] = "PERFILE2";
    assert_int_equal(write(ends[1], more_than_a_pipe_holds, sizeof(more_than_a_pipe_holds)),
                     sizeof(more_than_a_pipe_holds));
    assert_int_equal(count_in_temp(), 1);
    *feed = ends[1];
    return program;
}

static void the_folder_goes_at_a_signal(void **state)
{
    (void)state;
    write_cache("cache", ARCHIVE_FILTER_GZIP);
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        int output[2];
        assert_int_equal(pipe2(output, O_CLOEXEC), 0);
        int feed;
        pid_t program = start_stalled(output[1], &feed);
        close(output[1]);
        assert_int_equal(kill(program, signals[i]), 0);
        assert_ends_by(program, signals[i]);
        char unused;
        if (signals[i] == SIGKILL) // it could not wait; its output closes when the folder is gone
            assert_int_equal(read(output[0], &unused, 1), 0);
        assert_int_equal(count_in_temp(), 0);
        close(output[0]);
        close(feed);
    }
}

static void the_folder_goes_when_the_reader_does(void **state)
{
    (void)state;
    write_cache("cache", ARCHIVE_FILTER_GZIP);
    int output[2];
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    close(output[0]);
    pid_t program = program_start((const char *const[]){"script", "--buildid-dir", "cache", NULL},
                                  STDIN_FILENO, output[1]);
    close(output[1]);
    assert_ends_by(program, SIGPIPE);
    assert_int_equal(count_in_temp(), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    // A program inherits the signals that are ignored, as these are in a background job.
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    const struct CMUnitTest tests[] = {
        TEST(a_cache_is_read_in_each_compression), TEST(the_wrapper_of_all_serves_both_options),
        TEST(the_wrong_file_gets_a_reason),        TEST(nothing_leads_out_of_the_folder),
        TEST(folders_count_towards_the_limit),     TEST(expansion_has_a_limit),
        TEST(the_folder_goes_at_a_signal),         TEST(the_folder_goes_when_the_reader_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
