#include "tests/support/files.h"

#include "tests/support/testing.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_OPEN_FOLDERS = 16
};

char *scratch_new(void)
{
    const char *parent = getenv("TMPDIR");
    char *folder = format_text("%s/etmscope-test-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        fail_test("cannot make %s: %s", folder, strerror(errno));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_remove(char *folder)
{
    if (nftw(folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0)
        fail_test("cannot remove %s: %s", folder, strerror(errno));
    free(folder);
}

int scratch_setup(void **state)
{
    *state = scratch_new();
    return 0;
}

int scratch_teardown(void **state)
{
    scratch_remove(*state);
    return 0;
}

char *read_whole_stream(FILE *file, size_t *size)
{
    off_t end = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    if (end < 0 || fseeko(file, 0, SEEK_SET) != 0)
        fail_test("cannot seek in a file: %s", strerror(errno));
    size_t length = (size_t)end;
    char *bytes = calloc(length + 1, 1);
    if (!bytes || fread(bytes, 1, length, file) != length)
        fail_test("cannot read %zu bytes of a file", length);
    if (size)
        *size = length;
    return bytes;
}

char *read_whole_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_test("cannot open %s: %s", path, strerror(errno));
    char *bytes = read_whole_stream(file, size);
    fclose(file);
    return bytes;
}

void write_whole_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file || (size && fwrite(bytes, size, 1, file) != 1) || fclose(file) != 0)
        fail_test("cannot write %s: %s", path, strerror(errno));
}

char *source_path(const char *relative)
{
    return format_text("%s/%s", ETMSCOPE_SOURCE_FOLDER, relative);
}

char *shared_path_or_skip(const char *relative)
{
    const char *shared = getenv("ETMSCOPE_SHARED");
    char *path =
        format_text("%s/%s", shared ? shared : ETMSCOPE_SOURCE_FOLDER "/../shared", relative);
    if (access(path, R_OK) == 0)
        return path;
    print_message("skipped, because %s is not there\n", path);
    free(path);
    skip();
    abort();
}
