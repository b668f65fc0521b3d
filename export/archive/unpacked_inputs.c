#include "export/archive/unpacked_inputs.h"

#include "analysis/sums/counts_file.h"
#include "auxtrace/unpack.h"
#include "machine/search_paths.h"

#include <stdio.h>
#include <sys/stat.h>

static struct error *unpack(struct unpacked_inputs *inputs, folder_maker_fn *make_folder,
                            const char *temp_dir, enum unpacked_role role, const char *path)
{
    if (!inputs->folder)
        TRY(make_folder(temp_dir, &inputs->folder));
    char *folder;
    TRY_ALLOC(asprintf(&folder, "%s/%s", inputs->folder,
                       role == UNPACKED_CACHE ? "cache" : "input") >= 0);
    struct unpacked_archive *archive = &inputs->archives[role];
    archive->name = path;
    archive->folder = folder;
    return archive_unpack(path, folder, temp_dir, &inputs->notes, &archive->contents);
}

static struct error *unpack_cache(struct unpacked_inputs *inputs, folder_maker_fn *make_folder,
                                  struct capture_options *options)
{
    const char *path = options->search.buildid_dir;
    struct stat status;
    if (!path || stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return NULL;
    TRY(unpack(inputs, make_folder, options->temp_dir, UNPACKED_CACHE, path));
    const char *cache = inputs->archives[UNPACKED_CACHE].contents.search.buildid_dir;
    if (!cache)
        return error_new(ERROR_FORMAT,
                         "--buildid-dir %s: it holds no " BUILD_ID_LINKS " folder. Give the file "
                         "that `perf archive` wrote",
                         path);
    options->search.buildid_dir = cache;
    return NULL;
}

static struct error *add_symdir(struct unpacked_inputs *inputs, struct search_paths *search,
                                const char *folder)
{
    for (size_t i = 0; i < search->symdir_count; i++)
        TRY_ALLOC(VEC_PUSH(&inputs->symdirs, search->symdirs[i]));
    TRY_ALLOC(VEC_PUSH(&inputs->symdirs, folder));
    search->symdirs = inputs->symdirs.items;
    search->symdir_count = inputs->symdirs.count;
    return NULL;
}

static struct error *unpack_input(struct unpacked_inputs *inputs, folder_maker_fn *make_folder,
                                  struct capture_options *options)
{
    if (options->bare.is_bare || strcmp(options->path, "-") == 0 ||
        counts_file_recognises(options->path) || !unpack_recognises(options->path))
        return NULL;
    TRY(unpack(inputs, make_folder, options->temp_dir, UNPACKED_INPUT, options->path));
    const char *second_cache = NULL;
    TRY(archive_contents_apply(&inputs->archives[UNPACKED_INPUT].contents, options, &second_cache));
    return second_cache ? add_symdir(inputs, &options->search, second_cache) : NULL;
}

struct error *unpacked_inputs_make(struct unpacked_inputs *inputs, folder_maker_fn *make_folder,
                                   struct capture_options *options)
{
    TRY(search_paths_check(&options->search));
    TRY(unpack_cache(inputs, make_folder, options));
    TRY(unpack_input(inputs, make_folder, options));
    return search_paths_check_vmlinux(&options->search); // it may lie in the archive's symfs
}

void unpacked_inputs_name_members(const struct unpacked_inputs *inputs, char **text)
{
    for (size_t role = 0; role < UNPACKED_ROLE_COUNT; role++) {
        const struct unpacked_archive *archive = &inputs->archives[role];
        if (archive->folder)
            archive_name_members(archive->folder, archive->name, text);
    }
}

void unpacked_inputs_free(struct unpacked_inputs *inputs)
{
    for (size_t role = 0; role < UNPACKED_ROLE_COUNT; role++) {
        archive_contents_free(&inputs->archives[role].contents);
        free(inputs->archives[role].folder);
    }
    VEC_FREE(&inputs->symdirs);
    notes_free(&inputs->notes);
}
