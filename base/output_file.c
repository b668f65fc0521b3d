#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTOR_FOLDER "/proc/self/fd"

enum {
    NEW_FILE_MODE = 0666,
    MAX_NAME_ATTEMPTS = 1000,
};

static struct error *error_cannot_write(const struct output_file *file)
{
    return error_from_errno("cannot write %s", file->name);
}

/** The path of @name in the folder of @target, or NULL. */
static char *path_beside(const char *target, const char *name)
{
    const char *slash = strrchr(target, '/');
    char *path;
    int folder_length = slash ? (int)(slash - target) + 1 : 0;
    return asprintf(&path, "%.*s%s", folder_length, target, name) < 0 ? NULL : path;
}

/** Makes @path the name of the open file, or of a new one if none is open. */
static bool claim_name(struct output_file *file, const char *path)
{
    if (file->fd < 0) {
        file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        return file->fd >= 0;
    }
    char descriptor[64];
    snprintf(descriptor, sizeof(descriptor), DESCRIPTOR_FOLDER "/%d", file->fd);
    return linkat(AT_FDCWD, descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static struct error *name_temporary(struct output_file *file)
{
    for (int attempt = 0;; attempt++) {
        char name[64];
        snprintf(name, sizeof(name), ".etmscope-%d-%d", (int)getpid(), attempt);
        char *path = path_beside(file->target, name);
        TRY_ALLOC(path);
        if (claim_name(file, path)) {
            file->temporary = path;
            return NULL;
        }
        bool can_retry = errno == EEXIST && attempt < MAX_NAME_ATTEMPTS;
        struct error *error = can_retry ? NULL : error_cannot_write(file);
        free(path);
        TRY(error);
    }
}

/** Prefers a file with no name, of which nothing is left even if the program is killed. */
static struct error *open_temporary(struct output_file *file)
{
    char *folder = path_beside(file->target, ".");
    TRY_ALLOC(folder);
    if (access(DESCRIPTOR_FOLDER, X_OK) == 0)
        file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
    free(folder);
    return file->fd < 0 ? name_temporary(file) : NULL;
}

static struct error *open_standard_output(struct output_file *file)
{
    file->name = "standard output";
    file->is_direct = true;
    file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return file->fd < 0 ? error_cannot_write(file) : NULL;
}

static struct error *open_target(struct output_file *file, const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return open_standard_output(file);

    struct stat old;
    if (stat(path, &old) != 0) {
        if (errno != ENOENT || !*path)
            return error_cannot_write(file);
        TRY_ALLOC(file->target = strdup(path));
        return open_temporary(file);
    }
    if (S_ISDIR(old.st_mode))
        return error_new(ERROR_USAGE, "%s is a folder; name a file to write", path);
    if (!S_ISREG(old.st_mode)) {
        file->is_direct = true;
        file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->fd < 0 ? error_cannot_write(file) : NULL;
    }

    file->target = realpath(path, NULL);
    if (!file->target || access(path, W_OK) != 0)
        return error_cannot_write(file);
    TRY(open_temporary(file));
    fchmod(file->fd, old.st_mode & ACCESSPERMS); // fails only where files have no modes
    return NULL;
}

struct error *output_file_open(const char *path, struct output_file **out)
{
    struct output_file *file = malloc(sizeof(*file));
    TRY_ALLOC(file);
    *file = (struct output_file){.fd = -1, .name = path};
    struct error *error = open_target(file, path);
    if (error)
        output_file_free(file);
    else
        *out = file;
    return error;
}

struct error *output_file_commit(struct output_file *file)
{
    if (file->is_direct)
        return NULL;
    // A network file system may report a full disk only now.
    if (fdatasync(file->fd) != 0 && errno != EINVAL)
        return error_cannot_write(file);
    if (!file->temporary)
        TRY(name_temporary(file));
    if (rename(file->temporary, file->target) != 0)
        return error_cannot_write(file);
    free(TAKE(file->temporary));
    return NULL;
}

void output_file_free(struct output_file *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->target);
    free(file);
}

static bool lies_within(const char *path, const char *folder)
{
    char *inner = realpath(path, NULL);
    char *outer = realpath(folder, NULL);
    bool is_within =
        inner && outer && strncmp(inner, outer, strlen(outer)) == 0 && inner[strlen(outer)] == '/';
    free(inner);
    free(outer);
    return is_within;
}

bool output_would_replace(const char *path, const char *input_path)
{
    struct stat output;
    struct stat input;
    if (!input_path || strcmp(path, "-") == 0 || stat(path, &output) != 0 ||
        !S_ISREG(output.st_mode) ||
        (strcmp(input_path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(input_path, &input)) !=
            0)
        return false;
    if (S_ISDIR(input.st_mode))
        return lies_within(path, input_path);
    return output.st_dev == input.st_dev && output.st_ino == input.st_ino;
}
