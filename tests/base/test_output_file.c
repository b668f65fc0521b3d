#include "base/output.h"
#include "base/output_file.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int count_entries(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count - 2; // "." and ".."
}

static void assert_holds(const char *path, const char *expected)
{
    char *text = read_whole_file(path, NULL);
    assert_string_equal(text, expected);
    free(text);
}

static struct error *write_text(const struct output_file *file, const char *text)
{
    struct output output = {.fd = file->fd, .name = file->name};
    output_string(&output, text);
    return output_flush(&output);
}

static struct output_file *open_with(const char *path, const char *text)
{
    struct output_file *file = NULL;
    assert_no_error(output_file_open(path, &file));
    assert_no_error(write_text(file, text));
    return file;
}

static void only_a_commit_replaces_the_old_file(void **state)
{
    char *path = format_text("%s/out", (char *)*state);
    write_whole_file(path, "old", 3);
    assert_int_equal(chmod(path, 0600), 0);
    output_file_free(open_with(path, "abandoned"));
    assert_holds(path, "old");

    struct output_file *file = open_with(path, "new");
    assert_holds(path, "old");
    assert_no_error(output_file_commit(file));
    output_file_free(file);
    assert_holds(path, "new");
    assert_int_equal(count_entries(*state), 1);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
    free(path);
}

static void a_named_pipe_is_written_directly(void **state)
{
    char *path = format_text("%s/pipe", (char *)*state);
    assert_int_equal(mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK);
    struct output_file *file = open_with(path, "abc");
    assert_no_error(output_file_commit(file));
    output_file_free(file);
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof(text) - 1), 3);
    assert_string_equal(text, "abc");
    close(reader);
    free(path);
}

static void lack_of_room_is_an_error_that_leaves_nothing(void **state)
{
    char *path = format_text("%s/out", (char *)*state);
    struct output_file *file = open_with(path, "1234");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){6, usual.rlim_max});
    struct error *error = write_text(file, "5678");
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_error(error, ERROR_SYSTEM, path);
    output_file_free(file);
    assert_int_equal(count_entries(*state), 0);
    free(path);
}

static void a_folder_or_a_path_to_nowhere_is_refused(void **state)
{
    struct output_file *file = NULL;
    assert_error(output_file_open(*state, &file), ERROR_USAGE, "is a folder");
    char *path = format_text("%s/absent/out", (char *)*state);
    assert_error(output_file_open(path, &file), ERROR_SYSTEM, "No such file");
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(only_a_commit_replaces_the_old_file),
        IN_SCRATCH(a_named_pipe_is_written_directly),
        IN_SCRATCH(lack_of_room_is_an_error_that_leaves_nothing),
        IN_SCRATCH(a_folder_or_a_path_to_nowhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
