#include "auxtrace/source.h"
#include "base/temp_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_BYTES (64 * KIB)
#define EXPANSION_ALLOWANCE (64 * MIB)

enum {
    MAX_EXPANSION_RATIO = 1000
};

/** Takes over @fd, even when there is no memory and it returns NULL. */
static struct source *source_new(const char *name, int fd)
{
    struct source *source = malloc(sizeof(*source));
    char *name_copy = strdup(name);
    if (!source || !name_copy) {
        free(source);
        free(name_copy);
        close(fd);
        return NULL;
    }
    *source = (struct source){.name = name_copy, .fd = fd};
    return source;
}

void source_free(struct source *source)
{
    if (!source)
        return;
    close(source->fd);
    free(source->name);
    free(source);
}

struct error *source_create_spool(const char *name, const char *temp_dir, struct source **out)
{
    const char *folder = temp_folder_parent(temp_dir);
    char *path = NULL;
    TRY_ALLOC(asprintf(&path, "%s/etmscope-XXXXXX", folder) >= 0);
    int fd = mkostemp(path, O_CLOEXEC);
    struct error *error = NULL;
    if (fd < 0)
        error = error_from_errno("%s: cannot make a temporary file in %s (TMPDIR names another "
                                 "folder)",
                                 name, folder);
    else
        unlink(path);
    free(path);
    if (fd >= 0)
        TRY_ALLOC(*out = source_new(name, fd));
    return error;
}

struct error *source_append(struct source *source, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(source->fd, (const char *)bytes + done, size - done, (off_t)source->size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return error_from_errno("%s: cannot write its temporary copy (TMPDIR names another "
                                    "folder)",
                                    source->name);
        done += (size_t)written;
        source->size += (size_t)written;
    }
    return NULL;
}

/** Reads until @size bytes are in or the pipe ends. */
static struct error *pipe_fill(const struct source *pipe, uint8_t *bytes, size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        ssize_t count = read(pipe->fd, bytes + *got, size - *got);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return error_from_errno("cannot read %s", pipe->name);
        *got += count > 0 ? (size_t)count : 0;
    }
    return NULL;
}

static struct error *pipe_copy(const struct source *pipe, source_check_fn *check,
                               struct source *spool)
{
    uint8_t bytes[COPY_BYTES];
    for (;;) {
        size_t got;
        TRY(pipe_fill(pipe, bytes, sizeof(bytes), &got));
        bool is_hopeless = spool->size == 0 && check && !check(bytes, got);
        TRY(source_append(spool, bytes, got));
        if (got < sizeof(bytes) || is_hopeless)
            return NULL;
    }
}

static struct error *source_settle(struct source **source, const char *temp_dir,
                                   source_check_fn *check)
{
    struct source *input = *source;
    struct stat status;
    if (fstat(input->fd, &status) != 0)
        return error_from_errno("cannot read %s", input->name);
    if (S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0) {
        input->size = (uint64_t)status.st_size;
        return NULL;
    }
    if (isatty(input->fd))
        return error_new(ERROR_USAGE, "%s is a terminal; pipe a capture in, or name a file",
                         input->name);

    struct source *spool = NULL;
    struct error *error = source_create_spool(input->name, temp_dir, &spool);
    if (!spool)
        return error;
    *source = spool;
    error = pipe_copy(input, check, spool);
    source_free(input);
    return error;
}

struct error *source_open(const char *path, const char *temp_dir, source_check_fn *check,
                          struct source **out)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot open %s", name);

    struct source *source = source_new(name, fd);
    TRY_ALLOC(source);
    struct error *error = source_settle(&source, temp_dir, check);
    if (error)
        source_free(source);
    else
        *out = source;
    return error;
}

struct error *source_read(const struct source *source, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(source->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return error_from_errno("cannot read %s", source->name);
        if (got == 0)
            return error_new(ERROR_FORMAT,
                             "%s ends at byte %" PRIu64 ": is it still being changed?",
                             source->name, offset + done);
        done += got > 0 ? (size_t)got : 0;
    }
    return NULL;
}

uint64_t expansion_limit(uint64_t compressed_bytes)
{
    return EXPANSION_ALLOWANCE + MAX_EXPANSION_RATIO * compressed_bytes;
}

struct error *error_expands_too_far(const char *name)
{
    return error_new(ERROR_FORMAT,
                     "%s expands beyond the limit, which is %zu MiB plus %d times its compressed "
                     "size. If it is sound, make it again without compression",
                     name, EXPANSION_ALLOWANCE / MIB, MAX_EXPANSION_RATIO);
}

struct error *extent_load(const struct extent *extent, byte_vec *bytes)
{
    size_t size = (size_t)extent->size;
    bytes->count = 0;
    TRY_ALLOC(size == extent->size && VEC_RESERVE(bytes, size));
    TRY(source_read(extent->source, extent->offset, bytes->items, size));
    bytes->count = size;
    return NULL;
}

struct error *window_view(struct window *window, uint64_t offset, size_t size,
                          const uint8_t **bytes)
{
    if (offset < window->buffer_offset ||
        offset + size > window->buffer_offset + window->buffer.count) {
        uint64_t ahead = min_u64(window->read_ahead, extent_end(&window->extent) - offset);
        struct extent wanted = {window->extent.source, offset, max_u64(size, ahead)};
        window->buffer_offset = offset;
        TRY(extent_load(&wanted, &window->buffer));
    }
    *bytes = window->buffer.items + (offset - window->buffer_offset);
    return NULL;
}

void window_free(struct window *window)
{
    VEC_FREE(&window->buffer);
}
