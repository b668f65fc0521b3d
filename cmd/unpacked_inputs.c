#include "cmd/unpacked_inputs.h"

#include "auxtrace/unpack.h"
#include "cmd/member_names.h"
#include "cmd/private_folder.h"
#include "cmd/terminal.h"

#include <stdio.h>
#include <sys/stat.h>

static struct error *unpack(struct unpacked_inputs *inputs, const struct options *options,
                            const char *path, const char *subfolder,
                            struct archive_contents *contents)
{
    const char *temp_dir = options->capture.temp_dir;
    if (!inputs->folder)
        TRY(private_folder_new(temp_dir, &inputs->folder));
    char *folder;
    TRY_ALLOC(asprintf(&folder, "%s/%s", inputs->folder, subfolder) >= 0);
    note_list notes = {0};
    struct error *error = member_names_add(folder, path);
    if (!error)
        error = archive_unpack(path, folder, temp_dir, &notes, contents);
    free(folder);
    if (!options->is_quiet)
        terminal_say_all("warning", &notes);
    notes_free(&notes);
    return error;
}

static struct error *unpack_cache(struct unpacked_inputs *inputs, struct options *options)
{
    const char *path = options->capture.search.buildid_dir;
    struct stat status;
    if (!path || stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return NULL;
    TRY(unpack(inputs, options, path, "cache", &inputs->cache));
    if (!inputs->cache.search.buildid_dir)
        return error_new(ERROR_FORMAT,
                         "--buildid-dir %s: it holds no " BUILD_ID_LINKS " folder. Give the file "
                         "that `perf archive` wrote",
                         path);
    options->capture.search.buildid_dir = inputs->cache.search.buildid_dir;
    return NULL;
}

static struct error *unpack_input(struct unpacked_inputs *inputs, struct options *options)
{
    struct capture_options *capture = &options->capture;
    if (capture->bare.is_bare || strcmp(capture->path, "-") == 0 ||
        options_name_counts_file(options) || !unpack_recognises(capture->path))
        return NULL;
    TRY(unpack(inputs, options, capture->path, "input", &inputs->input));
    const char *second_cache = NULL;
    TRY(archive_contents_apply(&inputs->input, capture, &second_cache));
    if (second_cache)
        TRY_ALLOC(VEC_PUSH(&options->symdirs, second_cache));
    return NULL;
}

struct error *unpacked_inputs_make(struct unpacked_inputs *inputs, struct options *options)
{
    if (inputs->is_done)
        return NULL;
    inputs->is_done = true;
    TRY(unpack_cache(inputs, options));
    return unpack_input(inputs, options);
}

void unpacked_inputs_free(struct unpacked_inputs *inputs)
{
    archive_contents_free(&inputs->input);
    archive_contents_free(&inputs->cache);
    private_folder_remove(inputs->folder);
}
