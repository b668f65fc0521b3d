#include "auxtrace/perf_file.h"

#include "auxtrace/counts_magic.h"
#include "auxtrace/unpack.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/stat.h>

#define MAX_SECTION_BYTES (256 * MIB)

enum {
    MAGIC_BYTES = 8,
    SECTION_ENTRY_BYTES = 16, // offset, size
    MAX_ATTRS = 1 << 16,
    MAX_ATTR_BYTES = 4096,
    MAX_IDS = 1 << 22,
};

static bool starts_with_magic(const uint8_t *bytes, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(bytes, PERF_MAGIC, MAGIC_BYTES) == 0;
}

static struct extent read_section(const struct perf_file *file, struct cursor *entry)
{
    struct extent section = {.source = file->source};
    section.offset = cursor_u64(entry);
    section.size = cursor_u64(entry);
    return section;
}

static bool section_is_whole(const struct extent *section)
{
    return add_saturating(section->offset, section->size) <= section->source->size;
}

struct error *perf_file_bad_header(const struct perf_file *file, const char *part)
{
    return error_new(ERROR_FORMAT,
                     "%s: its %s is damaged or cut off, and no record can be read without it; "
                     "copy or record the file again",
                     file->source->name, part);
}

struct error *perf_file_check_room(const struct perf_file *file, uint64_t more_attrs,
                                   uint64_t more_ids)
{
    bool is_attrs = more_attrs > MAX_ATTRS - file->attrs.attrs.count;
    if (!is_attrs && more_ids <= MAX_IDS - file->attrs.id_count)
        return NULL;
    return error_new(ERROR_FORMAT,
                     "%s declares more %s than the limit of %s, so it is likely damaged; copy or "
                     "record it again",
                     file->source->name, is_attrs ? "events" : "event IDs",
                     GROUPED(is_attrs ? MAX_ATTRS : MAX_IDS));
}

static struct error *read_attr(struct perf_file *file, struct cursor entry, byte_vec *ids)
{
    struct cursor attr = cursor_split(&entry, entry.left - SECTION_ENTRY_BYTES);
    struct extent id_section = read_section(file, &entry);
    TRY(perf_file_check_room(file, 1, id_section.size / sizeof(uint64_t)));
    if (!section_is_whole(&id_section))
        return perf_file_bad_header(file, "list of event IDs");
    TRY(extent_load(&id_section, ids));
    return attr_list_add(&file->attrs, attr, cursor_over(ids->items, ids->count));
}

static struct error *read_attrs(struct perf_file *file, struct extent table, uint64_t stride)
{
    if (stride > MAX_ATTR_BYTES)
        return error_new(ERROR_FORMAT,
                         "%s: its table of events is damaged, with entries beyond the limit of %s "
                         "bytes; copy or record the file again",
                         file->source->name, GROUPED(MAX_ATTR_BYTES));
    if (stride < PERF_FIRST_ATTR_SIZE + SECTION_ENTRY_BYTES)
        return perf_file_bad_header(file, "table of events");
    TRY(perf_file_check_room(file, table.size / stride, 0));
    if (!section_is_whole(&table))
        return perf_file_bad_header(file, "table of events");

    byte_vec bytes = {0};
    byte_vec ids = {0};
    struct error *error = extent_load(&table, &bytes);
    struct cursor entries = cursor_over(bytes.items, bytes.count);
    while (!error && entries.left >= stride)
        error = read_attr(file, cursor_split(&entries, stride), &ids);
    VEC_FREE(&bytes);
    VEC_FREE(&ids);
    return error;
}

static struct error *read_feature_table(struct perf_file *file, const uint8_t *bitmap)
{
    uint64_t offset = extent_end(&file->records);
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        if (!bit_is_set(bitmap[bit / 8], bit % 8))
            continue;
        uint8_t bytes[SECTION_ENTRY_BYTES];
        if (offset + sizeof(bytes) > file->source->size) {
            file->is_cut_off = true;
            break;
        }
        TRY(source_read(file->source, offset, bytes, sizeof(bytes)));
        offset += sizeof(bytes);
        struct cursor entry = cursor_over(bytes, sizeof(bytes));
        struct extent section = read_section(file, &entry);
        if (section_is_whole(&section))
            file->features[bit] = section;
        else
            file->is_cut_off = true;
    }
    if (file->is_cut_off)
        notes_add(file->notes,
                  "%s is cut off after its records: build-ids, event names and tracepoint formats "
                  "may be missing",
                  file->source->name);
    return NULL;
}

static struct error *read_unfinished_file(struct perf_file *file, struct cursor bitmap)
{
    bool has_table = false;
    uint64_t table_bytes = 0;
    for (size_t i = 0; bitmap.left >= PERF_FEATURE_BITS / 8 && i < PERF_FEATURE_BITS / 8; i++)
        table_bytes += SECTION_ENTRY_BYTES * (uint64_t)__builtin_popcount(bitmap.at[i]);
    TRY(records_find_end(&file->records, table_bytes, &has_table));
    if (!has_table) {
        file->is_cut_off = true;
        notes_add(file->notes,
                  "%s is cut off: `perf record` was killed before it finished the file. Reading "
                  "all that is whole; build-ids, event names and tracepoint formats are lost",
                  file->source->name);
        return NULL;
    }
    if (file->records.size)
        notes_add(file->notes,
                  "%s is unfinished: `perf record` was killed before it wrote the size of the "
                  "records. They are all there",
                  file->source->name);
    return read_feature_table(file, bitmap.at);
}

static struct error *read_file_form(struct perf_file *file, struct cursor header)
{
    uint64_t stride = cursor_u64(&header);
    struct extent attrs = read_section(file, &header);
    file->records = read_section(file, &header);
    read_section(file, &header); // event types, long unused
    if (header.overrun || file->records.offset > file->source->size)
        return perf_file_bad_header(file, "header");
    TRY(read_attrs(file, attrs, stride));

    uint64_t present = file->source->size - file->records.offset;
    if (file->records.size == 0 && present > 0)
        return read_unfinished_file(file, header);
    if (file->records.size <= present)
        return header.left < PERF_FEATURE_BITS / 8 ? NULL : read_feature_table(file, header.at);
    notes_add(file->notes,
              "%s is cut off: it holds %" PRIu64 " of %" PRIu64 " bytes of records. Reading "
              "all that is whole; build-ids, event names and tracepoint formats are lost",
              file->source->name, present, file->records.size);
    file->is_cut_off = true;
    file->records.size = present;
    return NULL;
}

static struct error *read_header(struct perf_file *file)
{
    const struct source *source = file->source;
    uint8_t bytes[PERF_FILE_HEADER_SIZE];
    size_t size = (size_t)min_u64(sizeof(bytes), source->size);
    TRY(source_read(source, 0, bytes, size));
    if (size >= MAGIC_BYTES && memcmp(bytes, PERF_MAGIC_BIG_ENDIAN, MAGIC_BYTES) == 0)
        return error_new(ERROR_UNSUPPORTED,
                         "%s was recorded on a big-endian machine; etmscope reads little-endian "
                         "perf.data only",
                         source->name);
    if (unpack_recognises_start(bytes, size))
        return error_new(
            ERROR_UNSUPPORTED,
            "%s is compressed or an archive, not perf.data. An archive must be a file, "
            "not a pipe: save it, and give -i its name",
            source->name);
    if (starts_with_counts_magic(bytes, size))
        return error_new(ERROR_UNSUPPORTED,
                         "%s is a counts file, not perf.data. Only `merge` reads one from a pipe: "
                         "save it, and give -i the file",
                         source->name);
    if (!starts_with_magic(bytes, size))
        return error_new(
            ERROR_FORMAT,
            "%s is not a perf.data file: it %s. Give -i the file that `perf record "
            "-e cs_etm//` wrote. A snapshot is given by its folder or snapshot.ini, and a bare "
            "trace buffer needs --raw",
            source->name, size ? "does not begin with " PERF_MAGIC : "is empty");

    struct cursor header = cursor_over(bytes + MAGIC_BYTES, size - MAGIC_BYTES);
    uint64_t header_size = cursor_u64(&header);
    if (header_size == PERF_PIPE_HEADER_SIZE && !header.overrun) {
        file->is_pipe = true;
        file->records = (struct extent){source, header_size, source->size - header_size};
        return NULL;
    }
    if (header_size < PERF_OLD_HEADER_SIZE)
        return perf_file_bad_header(file, "header");
    header.left = (size_t)min_u64(header.left, header_size - PERF_PIPE_HEADER_SIZE);
    return read_file_form(file, header);
}

/** For a path that names a directory's main file, not the directory. */
static struct error *read_folder_around(struct perf_file *file, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (strcmp(slash ? slash + 1 : path, PERF_FOLDER_MAIN_FILE) == 0)
        return perf_folder_read(&file->folder,
                                slash ? strndup(path, (size_t)(slash - path) + 1) : strdup("."),
                                file->notes);
    notes_add(file->notes,
              "%s is only part of a perf.data directory, so records or kernel code may be "
              "missing; give -i the directory",
              file->source->name);
    return NULL;
}

static struct error *open_sources(struct perf_file *file, const char *path, const char *name)
{
    struct stat status;
    bool is_folder = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_folder)
        TRY(perf_folder_open_main(path, &file->source));
    else
        TRY(source_open(path, file->unwrapper.temp_dir, starts_with_magic, &file->source));
    if (name || is_folder) {
        char *copy = strdup(name ? name : path);
        TRY_ALLOC(copy);
        free(file->source->name);
        file->source->name = copy;
    }
    file->unwrapper.name = file->source->name;

    TRY(read_header(file));
    if (is_folder)
        return perf_folder_read(&file->folder, strdup(path), file->notes);
    return file->features[FEATURE_DIR_FORMAT].source ? read_folder_around(file, path) : NULL;
}

struct error *perf_file_open_as(const char *path, const char *name, const char *temp_dir,
                                note_list *notes, struct perf_file **out)
{
    struct perf_file *file = calloc(1, sizeof(*file));
    TRY_ALLOC(file);
    file->notes = notes;
    file->unwrapper = (struct unwrapper){.temp_dir = temp_dir, .notes = notes};
    struct error *error = open_sources(file, path, name);
    if (error)
        perf_file_free(file);
    else
        *out = file;
    return error;
}

struct error *perf_file_open(const char *path, const char *temp_dir, note_list *notes,
                             struct perf_file **out)
{
    return perf_file_open_as(path, NULL, temp_dir, notes, out);
}

struct error *perf_file_load_feature(const struct perf_file *file, unsigned bit, byte_vec *bytes)
{
    const struct extent *section = &file->features[bit];
    bytes->count = 0;
    if (section->size > MAX_SECTION_BYTES)
        return error_new(ERROR_FORMAT,
                         "%s: feature section %u has %" PRIu64 " bytes; the limit is %zu MiB",
                         file->source->name, bit, section->size, MAX_SECTION_BYTES / MIB);
    return section->source ? extent_load(section, bytes) : NULL;
}

void perf_file_free(struct perf_file *file)
{
    if (!file)
        return;
    unwrapper_free(&file->unwrapper);
    perf_folder_free(&file->folder);
    attr_list_free(&file->attrs);
    source_free(file->source);
    free(file);
}
