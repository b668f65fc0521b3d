// etmscope/capture.h: opening a capture, and looking up its threads, maps and symbols.
#include "api/capture.h"

#include "api/convert.h"
#include "auxtrace/unpack.h"
#include "base/temp_folder.h"

#include <stdio.h>

ENDS_WITH(etmscope_capture_options, temp_dir);
ENDS_WITH(etmscope_thread, cgroup);
ENDS_WITH(etmscope_location, link_address);

static struct error *keep(struct etmscope_capture *handle, const char *text, const char **copy)
{
    if (text)
        TRY_ALLOC(*copy = arena_copy(&handle->strings, text, strlen(text)));
    return NULL;
}

static struct error *take_options(struct etmscope_capture *handle,
                                  const struct etmscope_capture_options *given,
                                  struct capture_options *options)
{
    struct etmscope_capture_options known;
    TRY(sized_struct_read("etmscope_capture_options", given, &known, sizeof(known)));
    TRY(keep(handle, known.symfs, &options->search.symfs));
    TRY(keep(handle, known.buildid_dir, &options->search.buildid_dir));
    TRY(keep(handle, known.vmlinux, &options->search.vmlinux));
    TRY(keep(handle, known.kallsyms, &options->search.kallsyms));
    TRY(keep(handle, known.temp_dir, &options->temp_dir));
    for (const char *const *symdir = known.symdirs; symdir && *symdir; symdir++) {
        TRY_ALLOC(VEC_PUSH(&handle->symdirs, NULL));
        TRY(keep(handle, *symdir, VEC_LAST(&handle->symdirs)));
    }
    return NULL;
}

static struct error *unpack(struct etmscope_capture *handle, struct capture_options *options)
{
    TRY(temp_folder_new(options->temp_dir, &handle->folder));
    char *inside;
    TRY_ALLOC(asprintf(&inside, "%s/input", handle->folder) >= 0);
    struct error *error = keep(handle, inside, &handle->archive_folder);
    free(inside);
    TRY(error);
    handle->archive_name = options->path;
    TRY(archive_unpack(options->path, handle->archive_folder, options->temp_dir,
                       &handle->archive_notes, &handle->archive));
    const char *second_cache = NULL;
    TRY(archive_contents_apply(&handle->archive, options, &second_cache));
    if (second_cache)
        TRY_ALLOC(VEC_PUSH(&handle->symdirs, second_cache));
    return NULL;
}

static struct error *open_into(struct etmscope_capture *handle, const char *path,
                               const struct etmscope_capture_options *given)
{
    if (!path)
        return error_new(ERROR_USAGE, "etmscope_capture_open() needs a path");
    struct capture_options options = {0};
    TRY(keep(handle, path, &options.path));
    TRY(take_options(handle, given, &options));
    if (strcmp(path, "-") != 0 && unpack_recognises(path))
        TRY(unpack(handle, &options));
    options.search.symdirs = handle->symdirs.items;
    options.search.symdir_count = handle->symdirs.count;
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
    if (capture->folder)
        temp_folder_remove(capture->folder);
    free(capture->folder);
    archive_contents_free(&capture->archive);
    notes_free(&capture->archive_notes);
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
        .link_address = image_link_address(map->image, offset),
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
