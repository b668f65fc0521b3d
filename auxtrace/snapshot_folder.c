#include "auxtrace/snapshot_folder.h"

#include "auxtrace/snapshot_devices.h"
#include "auxtrace/snapshot_paths.h"
#include "base/text.h"

#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>

#define INDEX_NAME "snapshot.ini"

enum {
    MAX_DEVICES = 1024,
    MAX_BUFFERS = 256,
};

/** A line of [source_buffers]. */
struct route {
    const struct device *source; // NULL if the snapshot lacks it
    const char *buffer_name;
};

struct folder {
    struct snapshot_reader reader;
    struct ini_file index;
    struct ini_file trace;
    struct ini_file device_file; // the one being read
    VEC(struct device) devices;
    VEC(struct route) routes;
    int32_t cpu_count;
};

static bool is_ini_file(const char *path)
{
    struct stat status;
    return fnmatch("*.ini", path, FNM_CASEFOLD) == 0 && stat(path, &status) == 0 &&
           S_ISREG(status.st_mode);
}

bool snapshot_folder_is_at(const char *path)
{
    char index[PATH_MAX];
    return is_ini_file(path) || snapshot_path_find(path, INDEX_NAME, index) == PATH_FOUND;
}

static struct error *read_index(struct folder *folder, const char *path)
{
    struct snapshot_reader *reader = &folder->reader;
    char *copy = arena_copy(&reader->snapshot->storage, path, strlen(path));
    TRY_ALLOC(copy);
    if (is_ini_file(path)) {
        reader->folder = dirname(copy);
        return snapshot_reader_load(reader, path, &folder->index);
    }
    for (size_t length = strlen(copy); length > 1 && copy[length - 1] == '/'; length--)
        copy[length - 1] = '\0';
    reader->folder = copy;
    char index[PATH_MAX];
    if (snapshot_path_find(copy, INDEX_NAME, index) != PATH_FOUND)
        return error_new(ERROR_FORMAT, "%s is no snapshot: it has no " INDEX_NAME, path);
    return snapshot_reader_load(reader, index, &folder->index);
}

/** Reads the file that @entry of snapshot.ini names. */
static struct error *read_listed(struct folder *folder, const struct ini_entry *entry,
                                 struct ini_file *file)
{
    const char *path = NULL;
    TRY(snapshot_reader_find(&folder->reader, &folder->index, entry, &path, NULL));
    return snapshot_reader_load(&folder->reader, path, file);
}

static struct error *read_devices(struct folder *folder)
{
    VEC_FOR (entry, &folder->index.entries) {
        if (!ini_entry_is_in(entry, "device_list"))
            continue;
        if (folder->devices.count == MAX_DEVICES)
            return error_new(ERROR_FORMAT, "%s lists more than %d devices; leave some out",
                             folder->index.name, MAX_DEVICES);
        struct device device;
        TRY(read_listed(folder, entry, &folder->device_file));
        TRY(device_read(&folder->reader, &folder->device_file, &device));
        if (device.kind == DEVICE_CORE)
            device.cpu = folder->cpu_count++;
        TRY_ALLOC(VEC_PUSH(&folder->devices, device));
    }
    if (folder->devices.count == 0)
        return error_new(ERROR_FORMAT,
                         "%s lists no device under [device_list]; -i takes a snapshot's folder or "
                         "its " INDEX_NAME,
                         folder->index.name);
    return NULL;
}

static struct device *find_device(const struct folder *folder, enum device_kind kind,
                                  const char *name)
{
    VEC_FOR (device, &folder->devices) {
        if (device->kind == kind && strcasecmp(device->name, name) == 0)
            return device;
    }
    return NULL;
}

/** The list may name devices that the snapshot lacks, and names a core once for each source. */
static void join_units_to_cores(struct folder *folder)
{
    VEC_FOR (entry, &folder->trace.entries) {
        if (!ini_entry_is_in(entry, "core_trace_sources"))
            continue;
        const struct device *core = find_device(folder, DEVICE_CORE, entry->key);
        struct device *source = find_device(folder, DEVICE_TRACE_UNIT, entry->value);
        if (core && source) {
            source->cpu = core->cpu;
            source->unit.settings.profile = core->profile;
        }
    }
    VEC_FOR (device, &folder->devices) {
        if (device->kind == DEVICE_TRACE_UNIT)
            device->unit.cpu = device->cpu >= 0 ? device->cpu : folder->cpu_count++;
    }
}

static struct error *read_routes(struct folder *folder)
{
    VEC_FOR (entry, &folder->trace.entries) {
        if (!ini_entry_is_in(entry, "source_buffers"))
            continue;
        if (folder->routes.count == MAX_DEVICES)
            return error_new(ERROR_FORMAT,
                             "%s has more keys under [source_buffers] than the limit of %s; leave "
                             "some out",
                             folder->trace.name, GROUPED(MAX_DEVICES));
        struct route route = {find_device(folder, DEVICE_TRACE_UNIT, entry->key), entry->value};
        if (!route.source)
            route.source = find_device(folder, DEVICE_OTHER_SOURCE, entry->key);
        TRY_ALLOC(VEC_PUSH(&folder->routes, route));
    }
    return NULL;
}

/** With no [source_buffers] at all, the only buffer has the trace of every source. */
static bool writes_to(const struct folder *folder, const struct device *device,
                      const char *buffer_name, bool is_only_buffer)
{
    if (device->kind != DEVICE_TRACE_UNIT && device->kind != DEVICE_OTHER_SOURCE)
        return false;
    VEC_FOR (route, &folder->routes) {
        if (route->source == device && strcasecmp(route->buffer_name, buffer_name) == 0)
            return true;
    }
    return is_only_buffer && folder->routes.count == 0;
}

static struct error *read_framing(const struct ini_file *trace, const char *section,
                                  enum framing *framing)
{
    const struct ini_entry *format = ini_find(trace, section, "format");
    if (!format || strcasecmp(format->value, "coresight") == 0)
        *framing = FRAMING_FRAMES;
    else if (strcasecmp(format->value, "dstream_coresight") == 0)
        *framing = FRAMING_DSTREAM;
    else if (strcasecmp(format->value, "source_data") == 0)
        *framing = FRAMING_STREAM;
    else
        return ini_error(trace, format,
                         "the format must be coresight, dstream_coresight or source_data");
    return NULL;
}

static struct error *open_buffer(const struct folder *folder, const char *section)
{
    const struct snapshot_reader *reader = &folder->reader;
    const struct ini_entry *file = NULL;
    const char *path = NULL;
    enum framing framing = FRAMING_FRAMES;
    TRY(read_framing(&folder->trace, section, &framing));
    TRY(ini_require(&folder->trace, section, "file", &file));
    TRY(snapshot_reader_find(reader, &folder->trace, file, &path, NULL));
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(path, reader->temp_dir, NULL, &source));
    bool has_bytes = source->size > 0;
    TRY(snapshot_add_buffer(reader->snapshot, &source, framing, reader->temp_dir));
    if (has_bytes && VEC_LAST(&reader->snapshot->buffers)->bytes->size == 0)
        notes_add(reader->notes,
                  "%s holds no frame after a frame sync (ff ff ff 7f), so it is not what a trace "
                  "port sends. If it is from an on-chip buffer, its format is `coresight`",
                  path);
    return NULL;
}

static struct error *add_source(const struct folder *folder, const struct device *device)
{
    struct snapshot_buffer *buffer = VEC_LAST(&folder->reader.snapshot->buffers);
    if (device->kind == DEVICE_OTHER_SOURCE) {
        buffer->is_other_trace[device->unit.trace_id] = true;
        return NULL;
    }
    if (device->missing_register)
        return error_new(ERROR_FORMAT,
                         "%s: the trace of %s cannot be decoded without %s; add it under [regs]",
                         device->file_name, device->name, device->missing_register);
    if (buffer->is_raw && buffer->units.count)
        return error_new(ERROR_FORMAT,
                         "%s is source_data, which has one source, but %s is a second; mend "
                         "[source_buffers], or the buffer's format",
                         buffer->bytes->name, device->name);
    if (device->cpu < 0)
        notes_add(folder->reader.notes,
                  "%s: [core_trace_sources] gives %s none of the snapshot's cores, so it is taken "
                  "for an A-profile CPU %d",
                  folder->trace.name, device->name, (int)device->unit.cpu);
    TRY_ALLOC(VEC_PUSH(&buffer->units, device->unit));
    return NULL;
}

static struct error *read_buffer(struct folder *folder, const char *section, bool is_only_buffer)
{
    const struct ini_entry *name = NULL;
    TRY(ini_require(&folder->trace, section, "name", &name));
    bool has_source = false;
    bool has_unit = false;
    VEC_FOR (device, &folder->devices) {
        if (writes_to(folder, device, name->value, is_only_buffer)) {
            has_source = true;
            has_unit |= device->kind == DEVICE_TRACE_UNIT;
        }
    }
    if (!has_source)
        notes_add(folder->reader.notes,
                  "%s: the buffer %s is skipped, because [source_buffers] gives it none of the "
                  "snapshot's trace sources",
                  folder->trace.name, name->value);
    if (!has_unit)
        return NULL;
    TRY(open_buffer(folder, section));
    VEC_FOR (device, &folder->devices) {
        if (writes_to(folder, device, name->value, is_only_buffer))
            TRY(add_source(folder, device));
    }
    return NULL;
}

static struct error *read_buffers(struct folder *folder)
{
    const struct ini_entry *list = NULL;
    TRY(ini_require(&folder->trace, "trace_buffers", "buffers", &list));
    char *rest = arena_copy(&folder->reader.snapshot->storage, list->value, strlen(list->value));
    TRY_ALLOC(rest);
    const char *sections[MAX_BUFFERS];
    size_t count = 0;
    for (const char *section; (section = strsep(&rest, ", \t\"'"));) {
        if (*section && count == MAX_BUFFERS)
            return error_new(ERROR_FORMAT, "%s lists more than %d buffers; leave some out",
                             folder->trace.name, MAX_BUFFERS);
        if (*section)
            sections[count++] = section;
    }
    for (size_t i = 0; i < count; i++)
        TRY(read_buffer(folder, sections[i], count == 1));
    return NULL;
}

static struct error *read_folder(struct folder *folder, const char *path)
{
    const struct ini_entry *metadata = NULL;
    TRY(read_index(folder, path));
    TRY(read_devices(folder));
    TRY(ini_require(&folder->index, "trace", "metadata", &metadata));
    TRY(read_listed(folder, metadata, &folder->trace));
    join_units_to_cores(folder);
    TRY(read_routes(folder));
    return read_buffers(folder);
}

struct error *snapshot_folder_read(struct snapshot *snapshot, const char *path,
                                   const char *temp_dir, note_list *notes)
{
    snapshot->name = path;
    struct folder folder = {.reader = {.snapshot = snapshot, .temp_dir = temp_dir, .notes = notes}};
    struct error *error = read_folder(&folder, path);
    ini_file_free(&folder.index);
    ini_file_free(&folder.trace);
    ini_file_free(&folder.device_file);
    VEC_FREE(&folder.devices);
    VEC_FREE(&folder.routes);
    return error;
}
