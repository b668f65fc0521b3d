// etmscope/capture.h: opening a capture, and looking up its threads, maps and symbols.
#include "api/capture.h"

#include "analysis/sums/counts_file.h"
#include "api/convert.h"
#include "base/temp_folder.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

ENDS_WITH(etmscope_capture_options, temp_dir);
ENDS_WITH(etmscope_thread, cgroup);
ENDS_WITH(etmscope_location, link_address);

/** Files are read as they are needed, by when the caller may be in another folder. */
static struct error *keep_path(struct etmscope_capture *handle, const char *path, const char **copy)
{
    if (!path)
        return NULL;
    char folder[PATH_MAX] = "";
    bool is_relative = path[0] != '/' && access(path, F_OK) == 0 && getcwd(folder, sizeof(folder));
    size_t size = strlen(folder) + strlen(path) + sizeof("/");
    char *whole = arena_alloc(&handle->strings, size);
    TRY_ALLOC(whole);
    snprintf(whole, size, "%s%s%s", folder, is_relative ? "/" : "", path);
    *copy = whole;
    return NULL;
}

static struct error *take_options(struct etmscope_capture *handle,
                                  const struct etmscope_capture_options *given,
                                  struct capture_options *options)
{
    struct etmscope_capture_options known;
    TRY(sized_struct_read("etmscope_capture_options", given, &known, sizeof(known)));
    TRY(keep_path(handle, known.symfs, &options->search.symfs));
    TRY(keep_path(handle, known.buildid_dir, &options->search.buildid_dir));
    TRY(keep_path(handle, known.vmlinux, &options->search.vmlinux));
    TRY(keep_path(handle, known.kallsyms, &options->search.kallsyms));
    TRY(keep_path(handle, known.temp_dir, &options->temp_dir));
    for (const char *const *symdir = known.symdirs; symdir && *symdir; symdir++) {
        TRY_ALLOC(VEC_PUSH(&handle->symdirs, NULL));
        TRY(keep_path(handle, *symdir, VEC_LAST(&handle->symdirs)));
    }
    options->search.symdirs = handle->symdirs.items;
    options->search.symdir_count = handle->symdirs.count;
    return NULL;
}

static struct error *open_into(struct etmscope_capture *handle, const char *path,
                               const struct etmscope_capture_options *given)
{
    if (!path)
        return error_new(ERROR_USAGE, "etmscope_capture_open() needs a path");
    if (counts_file_recognises(path))
        return error_new(ERROR_UNSUPPORTED,
                         "%s is a counts file, which holds no events; open the capture that it was "
                         "exported from",
                         path);
    struct capture_options options = {.path = "-"};
    if (strcmp(path, "-") != 0)
        TRY(keep_path(handle, path, &options.path));
    TRY(take_options(handle, given, &options));
    TRY(unpacked_inputs_make(&handle->unpacked, temp_folder_new, &options));
    return capture_open(&options, &handle->capture);
}

struct etmscope_error *etmscope_capture_open(const char *path,
                                             const struct etmscope_capture_options *options,
                                             struct etmscope_capture **capture)
{
    struct etmscope_capture *handle = calloc(1, sizeof(*handle));
    struct error *error = handle ? open_into(handle, path, options) : error_no_memory();
    if (error)
        etmscope_capture_free(TAKE(handle));
    *capture = handle;
    return public_error(error);
}

void etmscope_capture_free(struct etmscope_capture *capture)
{
    if (!capture)
        return;
    capture_free(capture->capture);
    if (capture->unpacked.folder)
        temp_folder_remove(capture->unpacked.folder);
    free(capture->unpacked.folder);
    unpacked_inputs_free(&capture->unpacked);
    VEC_FREE(&capture->symdirs);
    arena_free(&capture->strings);
    free(capture);
}

bool etmscope_capture_find_thread(const struct etmscope_capture *capture, int32_t tid,
                                  uint64_t time_ns, struct etmscope_thread *thread)
{
    const struct thread *found = machine_find_thread(capture->capture->machine, tid, time_ns);
    struct etmscope_thread known = {.pid = -1, .tid = tid};
    if (found) {
        known.pid = found->process->pid;
        known.comm = thread_comm_at(found, time_ns);
        known.cgroup = thread_cgroup_at(found, time_ns);
    }
    return sized_struct_write(thread, &known, sizeof(known)) && found;
}

const struct etmscope_map *etmscope_capture_find_map(const struct etmscope_capture *capture,
                                                     int32_t tid, uint64_t time_ns,
                                                     uint64_t address)
{
    const struct machine *machine = capture->capture->machine;
    const struct thread *thread = machine_find_thread(machine, tid, time_ns);
    const struct map *map = machine_find_map(machine, thread, false, address, time_ns);
    return public_map(map ? map : machine_find_map(machine, thread, true, address, time_ns));
}

static struct etmscope_location location_in(const struct map *map, uint64_t address)
{
    uint64_t offset = map_offset_of(map, address);
    struct etmscope_location location = {
        .dso = map->image->identity.name,
        .link_address =
            image_segment_at(map->image, offset) ? image_link_address(map->image, offset) : 0,
    };
    const struct symbol *symbol = map_symbol_at(map, address);
    if (symbol) {
        location.symbol = symbol->name;
        location.linkage_name = symbol->linkage_name;
        location.symbol_offset = offset - symbol->start;
    }
    return location;
}

bool etmscope_map_resolve(const struct etmscope_map *map, uint64_t address,
                          struct etmscope_location *location)
{
    const struct map *own = (const struct map *)map;
    bool is_inside = own && address >= own->start && address < own->end;
    struct etmscope_location known = {0};
    if (is_inside)
        known = location_in(own, address);
    return sized_struct_write(location, &known, sizeof(known)) && is_inside;
}
