#include "auxtrace/unpack.h"

#include "auxtrace/perf_format.h"
#include "auxtrace/tarball.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_BYTES (64 * KIB)

enum {
    TAR_BLOCK_BYTES = 512,
    TAR_MAGIC_OFFSET = 257,
};

/** Names joined by single slashes, none of them "." or "..". Empty for the folder itself. */
struct clean_path {
    char text[UNPACK_MAX_PATH_BYTES + 1];
    size_t length;
    size_t depth;
};

struct unpacking {
    const char *name;
    int root;
    struct tarball *tarball;
    struct unpack_budget *budget;
    struct unpack_finds *finds;
    size_t skipped;
    char first_skipped[256];
};

static bool has_magic(const uint8_t *bytes, size_t size, size_t offset, const char *magic)
{
    return size >= offset + strlen(magic) && memcmp(bytes + offset, magic, strlen(magic)) == 0;
}

static bool starts_as_capture(const uint8_t *bytes, size_t size)
{
    return has_magic(bytes, size, 0, PERF_MAGIC) ||
           has_magic(bytes, size, 0, PERF_MAGIC_BIG_ENDIAN);
}

bool unpack_recognises_start(const uint8_t *bytes, size_t size)
{
    static const struct {
        size_t offset;
        const char *bytes;
    } magics[] = {
        {0, "\x1f\x8b\x08"},         {0, "BZh"}, {0, "\3757zXZ"}, {0, "\x28\xb5\x2f\xfd"},
        {TAR_MAGIC_OFFSET, "ustar"},
    };
    if (starts_as_capture(bytes, size))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
        if (has_magic(bytes, size, magics[i].offset, magics[i].bytes))
            return true;
    }
    return false;
}

bool unpack_recognises(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    uint8_t start[TAR_BLOCK_BYTES];
    ssize_t size = read(fd, start, sizeof(start));
    close(fd);
    return size > 0 && unpack_recognises_start(start, (size_t)size);
}

static bool path_go_up(struct clean_path *path)
{
    if (path->depth == 0)
        return false;
    const char *slash = strrchr(path->text, '/');
    path->length = slash ? (size_t)(slash - path->text) : 0;
    path->text[path->length] = '\0';
    path->depth--;
    return true;
}

static bool path_go_down(struct clean_path *path, const char *name, size_t length)
{
    if (path->depth == UNPACK_MAX_DEPTH || path->length + 1 + length > UNPACK_MAX_PATH_BYTES)
        return false;
    if (path->depth++)
        path->text[path->length++] = '/';
    memcpy(path->text + path->length, name, length);
    path->length += length;
    path->text[path->length] = '\0';
    return true;
}

/** Follows @steps from @path. False if that leaves the folder or passes a limit. */
static bool path_follow(struct clean_path *path, const char *steps, bool may_go_up)
{
    while (*steps) {
        size_t length = strcspn(steps, "/");
        if (length == 2 && strncmp(steps, "..", 2) == 0) {
            if (!may_go_up || !path_go_up(path))
                return false;
        } else if (length > 1 || (length == 1 && *steps != '.')) {
            if (!path_go_down(path, steps, length))
                return false;
        }
        steps += length + (steps[length] == '/');
    }
    return true;
}

bool unpack_accepts_path(const char *path)
{
    return path_follow(&(struct clean_path){0}, path, false);
}

static bool is_among_links(const struct clean_path *path)
{
    return strcspn(path->text, "/") == strlen(BUILD_ID_LINKS) &&
           strncmp(path->text, BUILD_ID_LINKS, strlen(BUILD_ID_LINKS)) == 0;
}

struct unpack_budget unpack_budget_for(uint64_t archive_bytes)
{
    return (struct unpack_budget){expansion_limit(archive_bytes), UNPACK_MAX_ENTRIES};
}

static struct error *spend(struct unpacking *unpacking, uint64_t bytes)
{
    struct unpack_budget *budget = unpacking->budget;
    if (budget->entries == 0)
        return error_new(ERROR_FORMAT,
                         "%s holds more than %s files and folders, which is the limit; unpack it "
                         "with `tar` if you trust it",
                         unpacking->name, GROUPED(UNPACK_MAX_ENTRIES));
    if (bytes > budget->bytes)
        return error_expands_too_far(unpacking->name);
    budget->entries--;
    budget->bytes -= bytes;
    return NULL;
}

static struct error *skip(struct unpacking *unpacking, const struct member *member)
{
    if (unpacking->skipped++ == 0)
        snprintf(unpacking->first_skipped, sizeof(unpacking->first_skipped), "%s", member->path);
    return NULL;
}

static struct error *error_cannot_unpack(const struct unpacking *unpacking)
{
    return error_from_errno("%s: cannot unpack it into a temporary folder (TMPDIR names another)",
                            unpacking->name);
}

/** After a failed call: skips the member if its own path is to blame. */
static struct error *skip_or_fail(struct unpacking *unpacking, const struct member *member)
{
    bool is_its_fault = errno == ENOTDIR || errno == ELOOP || errno == EEXIST || errno == ENOENT ||
                        errno == ENAMETOOLONG || errno == EPERM;
    return is_its_fault ? skip(unpacking, member) : error_cannot_unpack(unpacking);
}

/** Opens the folder of @path, making it if need be, through no link. Or sets errno, and -1. */
static struct error *open_parent(struct unpacking *unpacking, struct clean_path path, int *parent)
{
    path_go_up(&path);
    *parent = fcntl(unpacking->root, F_DUPFD_CLOEXEC, 0);
    char *rest = path.depth ? path.text : NULL;
    for (const char *name; *parent >= 0 && (name = strsep(&rest, "/"));) {
        if (mkdirat(*parent, name, S_IRWXU) == 0)
            TRY(spend(unpacking, 0));
        else if (errno != EEXIST && errno != ENAMETOOLONG)
            return error_cannot_unpack(unpacking);
        int child = openat(*parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        int cause = errno;
        close(*parent);
        errno = cause;
        *parent = child;
    }
    return NULL;
}

static struct error *notice(struct unpack_finds *finds, const struct clean_path *path,
                            const uint8_t *start, size_t size)
{
    if (starts_as_capture(start, size) && !finds->capture)
        TRY_ALLOC(finds->capture = strdup(path->text));
    else if (path->depth == 1 && strstr(path->text, ".tar") && !finds->tarball)
        TRY_ALLOC(finds->tarball = strdup(path->text));
    return NULL;
}

static struct error *copy_contents(struct unpacking *unpacking, const struct member *member,
                                   const struct clean_path *path, FILE *file)
{
    uint8_t bytes[COPY_BYTES];
    size_t got = 1;
    for (uint64_t done = 0; done < member->size && got > 0; done += got) {
        size_t wanted = (size_t)min_u64(sizeof(bytes), member->size - done);
        TRY(tarball_read(unpacking->tarball, bytes, wanted, &got));
        if (done == 0)
            TRY(notice(unpacking->finds, path, bytes, got));
        if (fwrite(bytes, 1, got, file) != got)
            return error_cannot_unpack(unpacking);
    }
    // libarchive gives nothing for a hole at the end of a sparse file.
    if (got == 0 && ftruncate(fileno(file), (off_t)member->size) != 0)
        return error_cannot_unpack(unpacking);
    return NULL;
}

static struct error *make_file(struct unpacking *unpacking, const struct member *member,
                               const struct clean_path *path, int parent, const char *name)
{
    int fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return skip_or_fail(unpacking, member);
    FILE *file = fdopen(fd, "wb");
    if (!file) {
        close(fd);
        return error_no_memory();
    }
    struct error *error = copy_contents(unpacking, member, path, file);
    if (fclose(file) != 0 && !error)
        error = error_cannot_unpack(unpacking);
    return error;
}

/** The link is written anew, as up to the top and then only down, and never leads to another. */
static struct error *make_symbolic_link(struct unpacking *unpacking, const struct member *member,
                                        const struct clean_path *path, int parent, const char *name)
{
    struct clean_path target = *path;
    path_go_up(&target);
    if (!is_among_links(&target) || member->target[0] == '/' ||
        !path_follow(&target, member->target, true) || target.depth == 0 || is_among_links(&target))
        return skip(unpacking, member);

    char text[UNPACK_MAX_DEPTH * sizeof("../") + sizeof(target.text)];
    char *end = text;
    for (size_t i = 1; i < path->depth; i++)
        end = stpcpy(end, "../");
    memcpy(end, target.text, target.length + 1);
    return symlinkat(text, parent, name) == 0 ? NULL : skip_or_fail(unpacking, member);
}

/** Only to a plain file: a second name for a symbolic link could lead somewhere else. */
static struct error *make_hard_link(struct unpacking *unpacking, const struct member *member,
                                    int parent, const char *name)
{
    struct clean_path target = {0};
    struct stat status;
    if (!path_follow(&target, member->target, false) ||
        fstatat(unpacking->root, target.text, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return skip(unpacking, member);
    return linkat(unpacking->root, target.text, parent, name, 0) == 0
               ? NULL
               : skip_or_fail(unpacking, member);
}

static struct error *make_member(struct unpacking *unpacking, const struct member *member,
                                 const struct clean_path *path, int parent)
{
    const char *slash = strrchr(path->text, '/');
    const char *name = slash ? slash + 1 : path->text;
    // `perf archive` lists a binary twice if it ran under two names. The first copy stays.
    if (faccessat(parent, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return NULL;
    if (member->kind == MEMBER_FILE)
        return make_file(unpacking, member, path, parent, name);
    if (member->kind == MEMBER_HARD_LINK)
        return make_hard_link(unpacking, member, parent, name);
    return make_symbolic_link(unpacking, member, path, parent, name);
}

static struct error *take_member(struct unpacking *unpacking, const struct member *member)
{
    TRY(spend(unpacking, member->size));
    if (member->kind == MEMBER_FOLDER) // each is made when something goes into it
        return NULL;
    struct clean_path path = {0};
    if (member->kind == MEMBER_OTHER || !path_follow(&path, member->path, false) || !path.depth)
        return skip(unpacking, member);

    int parent = -1;
    struct error *error = open_parent(unpacking, path, &parent);
    if (parent < 0)
        return error ? error : skip_or_fail(unpacking, member);
    if (!error)
        error = make_member(unpacking, member, &path, parent);
    close(parent);
    return error;
}

static struct error *take_members(struct unpacking *unpacking)
{
    for (;;) {
        struct member member;
        TRY(tarball_next(unpacking->tarball, &member));
        if (member.kind == MEMBER_NONE)
            return NULL;
        TRY(take_member(unpacking, &member));
    }
}

struct error *unpack_tarball(const struct source *source, const char *folder,
                             struct unpack_budget *budget, note_list *notes,
                             struct unpack_finds *finds)
{
    AUTO(tarball_free) struct tarball *tarball = NULL;
    TRY(tarball_open(source, &tarball));
    struct unpacking unpacking = {
        .name = source->name,
        .root = mkdir(folder, S_IRWXU) == 0 ? open(folder, O_PATH | O_CLOEXEC) : -1,
        .tarball = tarball,
        .budget = budget,
        .finds = finds,
    };
    if (unpacking.root < 0)
        return error_cannot_unpack(&unpacking);
    struct error *error = take_members(&unpacking);
    close(unpacking.root);
    if (unpacking.skipped)
        notes_add(notes,
                  "%s: skipped %s member%s that no capture needs, or whose path or link is not "
                  "safe to follow; the first is %s",
                  source->name, GROUPED(unpacking.skipped), plural_s(unpacking.skipped),
                  unpacking.first_skipped);
    return error;
}
