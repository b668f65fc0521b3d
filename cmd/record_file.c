#include "cmd/record_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

static struct error *move_aside(struct record_file *file)
{
    char *old_path = NULL;
    TRY_ALLOC(asprintf(&old_path, "%s.old", file->path) >= 0);
    if (rename(file->path, old_path) == 0) {
        file->old_path = old_path;
        return NULL;
    }
    struct error *error = error_from_errno("cannot move %s to %s", file->path, old_path);
    free(old_path);
    return error;
}

struct error *record_file_open(struct record_file *file, const char *path)
{
    file->path = path;
    if (is_pipe(path))
        return error_new(ERROR_USAGE, "record cannot write to a pipe, because a perf.data's "
                                      "header is written last; give -o an ordinary file");
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && status.st_size > 0)
        TRY(move_aside(file));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR);
    file->is_new = fd >= 0 && (!exists || file->old_path);
    file->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (file->stream)
        return NULL;
    struct error *error = error_from_errno("cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return error;
}

struct error *record_file_close(struct record_file *file)
{
    if (fclose(TAKE(file->stream)) == 0) {
        free(TAKE(file->old_path));
        return NULL;
    }
    struct error *error = error_from_errno("cannot write %s", file->path);
    record_file_abandon(file);
    return error;
}

void record_file_abandon(struct record_file *file)
{
    if (file->stream)
        fclose(TAKE(file->stream));
    if (file->is_new)
        unlink(file->path);
    if (file->old_path)
        rename(file->old_path, file->path);
    free(TAKE(file->old_path));
}
