#include "export/archive/archive_reader.h"

#include "auxtrace/unpack.h"
#include "base/packer.h"
#include "export/archive/archive_format.h"
#include "export/json_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTER_FOLDER "outer"
#define INNER_FOLDER "inner"
#define MAX_MANIFEST_BYTES (16 * MIB)

struct reading {
    const char *name;
    const char *folder; // the outer tar goes to folder/outer, and one within it to folder/inner
    const char *outer;
    struct unpack_budget budget;
    struct unpack_finds finds;
    note_list *notes;
    struct archive_contents *contents;
};

static struct error *join(struct reading *reading, const char *folder, const char *name,
                          const char **path)
{
    size_t size = strlen(folder) + strlen(name) + sizeof("/");
    char *joined = arena_alloc(&reading->contents->storage, size);
    TRY_ALLOC(joined);
    snprintf(joined, size, "%s/%s", folder, name);
    *path = joined;
    return NULL;
}

/** Sets @path to NULL if there is no such member. */
static struct error *find_member(struct reading *reading, const char *folder, const char *name,
                                 const char **path)
{
    TRY(join(reading, folder, name, path));
    if (*path && access(*path, F_OK) != 0)
        *path = NULL;
    return NULL;
}

static struct error *error_damaged(const struct reading *reading, const char *part)
{
    return error_new(ERROR_FORMAT, "%s: its %s is missing or damaged; make the archive again",
                     reading->name, part);
}

static struct error *take_manifest(struct reading *reading, const struct json_object *manifest)
{
    struct json_object *version = json_object_object_get(manifest, "version");
    if (!json_object_is_type(version, json_type_int) || json_object_get_int(version) < 1)
        return error_damaged(reading, "manifest");
    if (json_object_get_int(version) > ARCHIVE_FORMAT_VERSION)
        return error_new(ERROR_UNSUPPORTED,
                         "%s is an archive of format version %d, and this etmscope reads up to "
                         "version %d; use a newer etmscope",
                         reading->name, json_object_get_int(version), ARCHIVE_FORMAT_VERSION);

    struct json_object *capture = json_object_object_get(manifest, "capture");
    if (!json_object_is_type(capture, json_type_string))
        return error_damaged(reading, "manifest");
    const char *name = json_object_get_string(capture);
    TRY_ALLOC(reading->contents->capture_name =
                  arena_copy(&reading->contents->storage, name, strlen(name)));
    return NULL;
}

static struct error *read_manifest(struct reading *reading, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || (uint64_t)status.st_size > MAX_MANIFEST_BYTES)
        return error_new(ERROR_FORMAT, "%s: its manifest is over the limit of %zu MiB",
                         reading->name, MAX_MANIFEST_BYTES / MIB);
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(path, NULL, NULL, &source));
    struct json_object *manifest = NULL;
    struct error *error = json_file_read(source, &manifest);
    if (error && error->code != ERROR_FORMAT)
        return error;
    error_free(error); // it names a temporary file
    error = take_manifest(reading, manifest);
    json_object_put(manifest);
    return error;
}

static struct error *read_own_archive(struct reading *reading, const char *manifest)
{
    struct archive_contents *contents = reading->contents;
    struct search_paths *search = &contents->search;
    TRY(read_manifest(reading, manifest));
    TRY(find_member(reading, reading->outer, ARCHIVE_CAPTURE, &contents->capture));
    if (!contents->capture)
        return error_damaged(reading, "capture");
    // These two are named even when absent, which keeps this machine's own files out of it.
    TRY(join(reading, reading->outer, ARCHIVE_BUILDID_DIR, &search->buildid_dir));
    TRY(join(reading, reading->outer, ARCHIVE_SYMFS, &search->symfs));
    TRY(find_member(reading, reading->outer, ARCHIVE_VMLINUX, &search->vmlinux));
    TRY(find_member(reading, reading->outer, ARCHIVE_KALLSYMS, &search->kallsyms));
    TRY(find_member(reading, reading->outer, ARCHIVE_GUEST_VMLINUX, &search->guest_vmlinux));
    TRY(find_member(reading, reading->outer, ARCHIVE_GUEST_KALLSYMS, &search->guest_kallsyms));
    return find_member(reading, reading->outer, ARCHIVE_KCORE_DIR, &search->kcore_dir);
}

static struct error *take_if_cache(struct reading *reading, const char *folder)
{
    const char *links = NULL;
    TRY(find_member(reading, folder, BUILD_ID_LINKS, &links));
    if (links)
        reading->contents->search.buildid_dir = folder;
    return NULL;
}

static struct error *unpack_inner(struct reading *reading)
{
    const char *path = NULL;
    const char *inner = NULL;
    TRY(join(reading, reading->outer, reading->finds.tarball, &path));
    TRY(join(reading, reading->folder, INNER_FOLDER, &inner));
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(path, NULL, NULL, &source));
    char *name;
    TRY_ALLOC(asprintf(&name, "%s in %s", reading->finds.tarball, reading->name) >= 0);
    free(source->name);
    source->name = name;

    struct unpack_finds unused = {0};
    struct error *error = unpack_tarball(source, inner, &reading->budget, reading->notes, &unused);
    free(unused.capture);
    free(unused.tarball);
    return error ? error : take_if_cache(reading, inner);
}

/** A build-id cache; or with --all, a capture and a second tar file that holds the cache. */
static struct error *read_perf_archive(struct reading *reading)
{
    struct archive_contents *contents = reading->contents;
    if (reading->finds.capture) {
        TRY(join(reading, reading->outer, reading->finds.capture, &contents->capture));
        TRY_ALLOC(contents->capture_name =
                      arena_copy(&contents->storage, reading->name, strlen(reading->name)));
    }
    TRY(take_if_cache(reading, reading->outer));
    return !contents->search.buildid_dir && reading->finds.tarball ? unpack_inner(reading) : NULL;
}

static struct error *read_archive(struct reading *reading, const struct source *source)
{
    if (mkdir(reading->folder, S_IRWXU) != 0)
        return error_from_errno("cannot make %s", reading->folder);
    TRY(join(reading, reading->folder, OUTER_FOLDER, &reading->outer));
    TRY(unpack_tarball(source, reading->outer, &reading->budget, reading->notes, &reading->finds));
    const char *manifest = NULL;
    TRY(find_member(reading, reading->outer, ARCHIVE_MANIFEST, &manifest));
    return manifest ? read_own_archive(reading, manifest) : read_perf_archive(reading);
}

struct error *archive_unpack(const char *path, const char *folder, const char *temp_dir,
                             note_list *notes, struct archive_contents *contents)
{
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(path, temp_dir, unpack_recognises_start, &source));
    struct reading reading = {
        .name = source->name,
        .folder = folder,
        .budget = unpack_budget_for(source->size),
        .notes = notes,
        .contents = contents,
    };
    struct error *error = read_archive(&reading, source);
    free(reading.finds.capture);
    free(reading.finds.tarball);
    return error;
}

static void fill_in(const char **option, const char *path)
{
    if (!*option)
        *option = path;
}

struct error *archive_contents_apply(const struct archive_contents *contents,
                                     struct capture_options *options, const char **second_cache)
{
    const struct search_paths *held = &contents->search;
    if (!contents->capture)
        return error_new(ERROR_FORMAT, "%s is an archive with no perf.data in it. %s",
                         options->path,
                         held->buildid_dir ? "Give it to --buildid-dir, and give -i the capture"
                                           : "Give -i a capture, or what `etmscope archive` wrote");
    options->path = contents->capture;
    options->name = contents->capture_name;

    struct search_paths *search = &options->search;
    *second_cache = search->buildid_dir ? held->buildid_dir : NULL;
    fill_in(&search->buildid_dir, held->buildid_dir);
    fill_in(&search->symfs, held->symfs);
    fill_in(&search->vmlinux, held->vmlinux);
    fill_in(&search->kallsyms, held->kallsyms);
    fill_in(&search->kcore_dir, held->kcore_dir);
    fill_in(&search->guest_vmlinux, held->guest_vmlinux);
    fill_in(&search->guest_kallsyms, held->guest_kallsyms);
    return NULL;
}

void archive_name_members(const char *folder, const char *name, char **text)
{
    struct packer named = {0};
    const char *rest = *text;
    for (const char *path; (path = strstr(rest, folder));) {
        pack_bytes(&named, rest, (size_t)(path - rest));
        pack_bytes(&named, name, strlen(name));
        rest = path + strlen(folder);
        if (strncmp(rest, "/" OUTER_FOLDER, strlen("/" OUTER_FOLDER)) == 0)
            rest += strlen("/" OUTER_FOLDER);
        else if (strncmp(rest, "/" INNER_FOLDER, strlen("/" INNER_FOLDER)) == 0)
            rest += strlen("/" INNER_FOLDER);
        if (*rest == '/')
            pack_u8(&named, ':');
        rest += strspn(rest, "/");
    }
    pack_string(&named, rest);
    if (named.failed) {
        packer_free(&named);
        return;
    }
    free(*text);
    *text = (char *)named.bytes.items;
}

void archive_contents_free(struct archive_contents *contents)
{
    arena_free(&contents->storage);
}
