// Takes the place of tarball.c in a build without libarchive, where none can be opened.
#include "auxtrace/tarball.h"

static struct error *error_absent(const char *name)
{
    return error_new(ERROR_UNSUPPORTED,
                     "%s: this etmscope was built without libarchive, so it neither reads nor "
                     "writes archives; use a full build, or `tar`",
                     name);
}

struct error *tarball_open(const struct source *source, struct tarball **out)
{
    *out = NULL;
    return error_absent(source->name);
}

struct error *tarball_next(struct tarball *reader, struct member *member)
{
    (void)reader, (void)member;
    return error_absent("archive");
}

struct error *tarball_read(struct tarball *reader, void *bytes, size_t size, size_t *got)
{
    (void)reader, (void)bytes, (void)size;
    *got = 0;
    return error_absent("archive");
}

struct error *tarball_create(int fd, const char *name, struct tarball **out)
{
    (void)fd;
    *out = NULL;
    return error_absent(name);
}

struct error *tarball_add(struct tarball *writer, const struct member *member)
{
    (void)writer;
    return error_absent(member->path);
}

struct error *tarball_write(struct tarball *writer, const void *bytes, size_t size)
{
    (void)writer, (void)bytes, (void)size;
    return error_absent("archive");
}

struct error *tarball_finish(struct tarball *writer, uint64_t *size)
{
    (void)writer;
    *size = 0;
    return error_absent("archive");
}

void tarball_free(struct tarball *tarball)
{
    (void)tarball;
}
