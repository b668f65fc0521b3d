// Reads and writes tar files, plain or compressed, a member at a time. It touches no other file.
// In a build without libarchive, opening a reader or a writer fails and says so.
#pragma once

#include "auxtrace/source.h"

enum member_kind {
    MEMBER_NONE, // the end has been reached
    MEMBER_FILE,
    MEMBER_FOLDER,
    MEMBER_SYMBOLIC_LINK,
    MEMBER_HARD_LINK,
    MEMBER_OTHER, // a device, for example
};

struct member {
    enum member_kind kind;
    const char *path;
    const char *target; // of a link
    uint64_t size;
};

/** Either a reader or a writer. */
struct tarball;

/** Takes gzip, bzip2, xz and zstd. @source must outlive the reader. */
MUST_CHECK struct error *tarball_open(const struct source *source, struct tarball **out);

/** The strings are valid until the next call, and are as the file has them: trust none. */
MUST_CHECK struct error *tarball_next(struct tarball *reader, struct member *member);

/** Reads on in the current member. @got is 0 at its end. */
MUST_CHECK struct error *tarball_read(struct tarball *reader, void *bytes, size_t size,
                                      size_t *got);

/** Compresses as the end of @name says (.tar, .gz, .tgz, .bz2, .xz), and otherwise with zstd. */
MUST_CHECK struct error *tarball_create(int fd, const char *name, struct tarball **out);

/** Begins a file, whose bytes tarball_write() must then give, or adds a hard link. */
MUST_CHECK struct error *tarball_add(struct tarball *writer, const struct member *member);
MUST_CHECK struct error *tarball_write(struct tarball *writer, const void *bytes, size_t size);

/** Ends the tar file, and gives its size. */
MUST_CHECK struct error *tarball_finish(struct tarball *writer, uint64_t *size);

void tarball_free(struct tarball *tarball);
DEFINE_AUTO(tarball_free, tarball)
