#include "auxtrace/tarball.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES (64 * KIB)

enum {
    MEMBER_MODE = 0644
};

struct tarball {
    struct archive *archive;
    const char *name;
    struct archive_entry *entry; // a writer's
    int fd;                      // a writer's; -1 once it is abandoned
    int write_failure;           // an errno, or 0
};

static struct error *error_reading(const struct tarball *reader)
{
    const char *cause = archive_error_string(reader->archive);
    return error_new(ERROR_FORMAT,
                     "%s is damaged, cut off, or not a tar archive (%s). Copy it again; or if it "
                     "is a single compressed file, expand it first",
                     reader->name, cause ? cause : "it ends too soon");
}

static struct error *error_writing(const struct tarball *writer)
{
    const char *cause = writer->write_failure ? strerror(writer->write_failure)
                                              : archive_error_string(writer->archive);
    return error_new(ERROR_SYSTEM, "cannot write %s: %s", writer->name,
                     cause ? cause : "libarchive failed");
}

static struct error *hand_over(struct tarball *tarball, struct error *error, struct tarball **out)
{
    if (error)
        tarball_free(tarball);
    else
        *out = tarball;
    return error;
}

static struct error *start_reading(struct tarball *reader, const struct source *source)
{
    struct archive *archive = reader->archive = archive_read_new();
    TRY_ALLOC(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    if (lseek(source->fd, 0, SEEK_SET) != 0)
        return error_from_errno("cannot read %s", source->name);
    return archive_read_open_fd(archive, source->fd, READ_BYTES) == ARCHIVE_OK
               ? NULL
               : error_reading(reader);
}

struct error *tarball_open(const struct source *source, struct tarball **out)
{
    struct tarball *reader = calloc(1, sizeof(*reader));
    TRY_ALLOC(reader);
    reader->name = source->name;
    return hand_over(reader, start_reading(reader, source), out);
}

static enum member_kind kind_of(struct archive_entry *entry)
{
    if (archive_entry_hardlink(entry))
        return MEMBER_HARD_LINK;
    switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
        return MEMBER_FILE;
    case AE_IFDIR:
        return MEMBER_FOLDER;
    case AE_IFLNK:
        return MEMBER_SYMBOLIC_LINK;
    default:
        return MEMBER_OTHER;
    }
}

struct error *tarball_next(struct tarball *reader, struct member *member)
{
    *member = (struct member){.kind = MEMBER_NONE};
    struct archive_entry *entry;
    int status = archive_read_next_header(reader->archive, &entry);
    if (status == ARCHIVE_EOF)
        return NULL;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) // it warns of names beyond ASCII
        return error_reading(reader);

    member->kind = kind_of(entry);
    const char *path = archive_entry_pathname(entry);
    const char *target = member->kind == MEMBER_HARD_LINK ? archive_entry_hardlink(entry)
                                                          : archive_entry_symlink(entry);
    member->path = path ? path : "";
    member->target = target ? target : "";
    member->size = (uint64_t)archive_entry_size(entry);
    return NULL;
}

struct error *tarball_read(struct tarball *reader, void *bytes, size_t size, size_t *got)
{
    la_ssize_t count = archive_read_data(reader->archive, bytes, size);
    *got = count > 0 ? (size_t)count : 0;
    return count < 0 ? error_reading(reader) : NULL;
}

static int add_filter(struct archive *archive, const char *name)
{
    static const struct {
        const char *suffix;
        int (*add)(struct archive *archive);
    } filters[] = {
        {".tar", archive_write_add_filter_none}, {".gz", archive_write_add_filter_gzip},
        {".tgz", archive_write_add_filter_gzip}, {".bz2", archive_write_add_filter_bzip2},
        {".xz", archive_write_add_filter_xz},
    };
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && i < ARRAY_SIZE(filters); i++) {
        if (strcmp(suffix, filters[i].suffix) == 0)
            return filters[i].add(archive);
    }
    return archive_write_add_filter_zstd(archive);
}

/** Keeps a failure for later, since libarchive leaks its buffers if it meets one while closing. */
static la_ssize_t write_block(struct archive *archive, void *context, const void *bytes,
                              size_t size)
{
    (void)archive;
    struct tarball *writer = context;
    while (writer->fd >= 0 && !writer->write_failure) {
        ssize_t written = write(writer->fd, bytes, size);
        if (written >= 0)
            return written;
        if (errno != EINTR)
            writer->write_failure = errno;
    }
    return (la_ssize_t)size;
}

static struct error *check_writing(const struct tarball *writer, bool is_done)
{
    return is_done && !writer->write_failure ? NULL : error_writing(writer);
}

static struct error *start_writing(struct tarball *writer)
{
    struct archive *archive = writer->archive = archive_write_new();
    TRY_ALLOC(archive && (writer->entry = archive_entry_new()));
    // GNU's form stores names as bytes, whatever the locale, and has no limit on sizes.
    return check_writing(
        writer, archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
                    add_filter(archive, writer->name) >= ARCHIVE_WARN &&
                    archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
                    archive_write_open(archive, writer, NULL, write_block, NULL) == ARCHIVE_OK);
}

struct error *tarball_create(int fd, const char *name, struct tarball **out)
{
    struct tarball *writer = malloc(sizeof(*writer));
    TRY_ALLOC(writer);
    *writer = (struct tarball){.name = name, .fd = fd};
    return hand_over(writer, start_writing(writer), out);
}

struct error *tarball_add(struct tarball *writer, const struct member *member)
{
    struct archive_entry *entry = archive_entry_clear(writer->entry);
    archive_entry_copy_pathname(entry, member->path);
    archive_entry_set_mode(entry, AE_IFREG | MEMBER_MODE);
    archive_entry_set_size(entry, (la_int64_t)member->size);
    if (member->kind == MEMBER_HARD_LINK)
        archive_entry_copy_hardlink(entry, member->target);
    return check_writing(writer, archive_write_header(writer->archive, entry) >= ARCHIVE_WARN);
}

struct error *tarball_write(struct tarball *writer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        la_ssize_t count = archive_write_data(writer->archive, (const char *)bytes + done,
                                              (size_t)min_u64(size - done, MIB));
        TRY(check_writing(writer, count > 0));
        done += (size_t)count;
    }
    return NULL;
}

struct error *tarball_finish(struct tarball *writer, uint64_t *size)
{
    TRY(check_writing(writer, archive_write_close(writer->archive) == ARCHIVE_OK));
    *size = (uint64_t)archive_filter_bytes(writer->archive, -1);
    return NULL;
}

void tarball_free(struct tarball *tarball)
{
    if (!tarball)
        return;
    tarball->fd = -1; // freeing writes an ending, which would make half an archive look whole
    archive_free(tarball->archive);
    archive_entry_free(tarball->entry);
    free(tarball);
}
