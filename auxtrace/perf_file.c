#include "auxtrace/perf_file.h"

#include <inttypes.h>

#define WALK_READ_AHEAD (32 * KIB)
#define MAX_SECTION_BYTES (256 * MIB)

enum {
    MAGIC_BYTES = 8,
    SECTION_ENTRY_BYTES = 16, // offset, size
    MAX_ATTRS = 1 << 16,
    MAX_ATTR_BYTES = 4096,
    MAX_IDS = 1 << 22,
    EVENT_UPDATE_NAME = 2,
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

static struct error *error_bad_header(const struct perf_file *file, const char *part)
{
    return error_new(ERROR_FORMAT,
                     "%s: its %s is damaged or cut off, and no record can be read without it; "
                     "copy or record the file again",
                     file->source->name, part);
}

static struct error *read_attr(struct perf_file *file, struct cursor entry, byte_vec *ids)
{
    struct cursor attr = cursor_split(&entry, entry.left - SECTION_ENTRY_BYTES);
    struct extent id_section = read_section(file, &entry);
    if (!section_is_whole(&id_section) ||
        id_section.size / sizeof(uint64_t) + file->attrs.ids.count > MAX_IDS)
        return error_bad_header(file, "list of event IDs");
    TRY(extent_load(&id_section, ids));
    return attr_list_add(&file->attrs, attr, cursor_over(ids->items, ids->count));
}

static struct error *read_attrs(struct perf_file *file, struct extent table, uint64_t stride)
{
    if (stride < PERF_FIRST_ATTR_SIZE + SECTION_ENTRY_BYTES || stride > MAX_ATTR_BYTES ||
        !section_is_whole(&table) || table.size / stride > MAX_ATTRS)
        return error_bad_header(file, "table of events");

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

static struct error *read_file_form(struct perf_file *file, struct cursor header)
{
    uint64_t stride = cursor_u64(&header);
    struct extent attrs = read_section(file, &header);
    file->records = read_section(file, &header);
    read_section(file, &header); // event types, long unused
    if (header.overrun || file->records.offset > file->source->size)
        return error_bad_header(file, "header");
    TRY(read_attrs(file, attrs, stride));

    uint64_t present = file->source->size - file->records.offset;
    if (file->records.size == 0 && present > 0)
        notes_add(file->notes,
                  "%s is cut off: `perf record` was killed before it finished the file. Reading "
                  "all that is whole; build-ids, event names and tracepoint formats are lost",
                  file->source->name);
    else if (file->records.size > present)
        notes_add(file->notes,
                  "%s is cut off: it holds %" PRIu64 " of %" PRIu64 " bytes of records. Reading "
                  "all that is whole; build-ids, event names and tracepoint formats are lost",
                  file->source->name, present, file->records.size);
    else
        return header.left < PERF_FEATURE_BITS / 8 ? NULL : read_feature_table(file, header.at);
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
    if (!starts_with_magic(bytes, size))
        return error_new(ERROR_FORMAT,
                         "%s is not a perf.data file: it %s. Give -i the file that `perf record "
                         "-e cs_etm//` wrote",
                         source->name, size ? "does not begin with " PERF_MAGIC : "is empty");

    struct cursor header = cursor_over(bytes + MAGIC_BYTES, size - MAGIC_BYTES);
    uint64_t header_size = cursor_u64(&header);
    if (header_size == PERF_PIPE_HEADER_SIZE && !header.overrun) {
        file->is_pipe = true;
        file->records = (struct extent){source, header_size, source->size - header_size};
        return NULL;
    }
    if (header_size < PERF_OLD_HEADER_SIZE)
        return error_bad_header(file, "header");
    header.left = (size_t)min_u64(header.left, header_size - PERF_PIPE_HEADER_SIZE);
    return read_file_form(file, header);
}

struct error *perf_file_open(const char *path, const char *temp_dir, note_list *notes,
                             struct perf_file **out)
{
    struct perf_file *file = calloc(1, sizeof(*file));
    TRY_ALLOC(file);
    file->notes = notes;
    struct error *error = source_open(path, temp_dir, starts_with_magic, &file->source);
    if (!error)
        error = read_header(file);
    if (error)
        perf_file_free(file);
    else
        *out = file;
    return error;
}

static struct error *absorb_attr(struct perf_file *file, struct cursor body)
{
    struct cursor fields = body;
    cursor_u32(&fields); // type
    uint32_t size = cursor_u32(&fields);
    struct cursor attr = cursor_split(&body, size ? size : PERF_FIRST_ATTR_SIZE);
    if (body.overrun || file->attrs.attrs.count >= MAX_ATTRS)
        return error_bad_header(file, "table of events");
    return attr_list_add(&file->attrs, attr, body);
}

static void absorb_feature(struct perf_file *file, const struct perf_record *record)
{
    struct cursor body = record->body;
    uint64_t bit = cursor_u64(&body);
    if (bit < PERF_FEATURE_BITS && body.left)
        file->features[bit] = (struct extent){record->place.source,
                                              extent_end(&record->place) - body.left, body.left};
}

static void absorb_id_index(struct perf_file *file, struct cursor body)
{
    for (uint64_t count = cursor_u64(&body); count > 0; count--) {
        struct perf_id *id = attr_list_find_id(&file->attrs, cursor_u64(&body));
        cursor_u64(&body); // idx
        int32_t cpu = (int32_t)cursor_u64(&body);
        int32_t tid = (int32_t)cursor_u64(&body);
        if (body.overrun)
            return;
        if (id) {
            id->cpu = cpu;
            id->tid = tid;
        }
    }
}

static void absorb_event_update(struct perf_file *file, struct cursor body)
{
    uint64_t kind = cursor_u64(&body);
    struct perf_id *id = attr_list_find_id(&file->attrs, cursor_u64(&body));
    const char *name = cursor_string(&body);
    if (kind == EVENT_UPDATE_NAME && id && !body.overrun)
        id->attr->name = arena_copy(&file->attrs.storage, name, strlen(name));
}

/** Keeps what a record says about the file itself. */
static struct error *absorb(struct perf_file *file, const struct perf_record *record)
{
    switch (record->type) {
    case RECORD_ATTR:
        return absorb_attr(file, record->body);
    case RECORD_FEATURE:
        absorb_feature(file, record);
        break;
    case RECORD_TRACING_DATA:
        file->features[FEATURE_TRACING_DATA] = record->payload;
        break;
    case RECORD_ID_INDEX:
        absorb_id_index(file, record->body);
        break;
    case RECORD_EVENT_UPDATE:
        absorb_event_update(file, record->body);
        break;
    default:
        break;
    }
    return NULL;
}

static void note_early_stop(struct perf_file *file, const struct record_reader *reader)
{
    const struct extent *records = &reader->window.extent;
    if (reader->stop == READER_DAMAGED)
        notes_add(file->notes,
                  "%s is damaged: the record at byte %" PRIu64 " has an impossible size, so the "
                  "%" PRIu64 " bytes from there on cannot be read",
                  records->source->name, reader->offset, extent_end(records) - reader->offset);
    else if (reader->stop == READER_CUT_OFF && !file->is_cut_off)
        notes_add(file->notes, "%s is cut off inside a record. Reading all that is whole",
                  records->source->name);
    file->is_cut_off |= reader->stop == READER_CUT_OFF;
}

static struct error *walk_records(struct perf_file *file, struct record_reader *reader,
                                  record_visitor_fn *visit, void *context)
{
    for (;;) {
        struct perf_record record;
        bool found;
        TRY(record_reader_next(reader, &record, &found));
        if (!found)
            break;
        TRY(absorb(file, &record));
        TRY(visit(context, &record));
    }
    note_early_stop(file, reader);
    return NULL;
}

struct error *perf_file_walk(struct perf_file *file, record_visitor_fn *visit, void *context)
{
    struct record_reader reader = record_reader_over(file->records, WALK_READ_AHEAD);
    struct error *error = walk_records(file, &reader, visit, context);
    record_reader_free(&reader);
    return error;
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
    attr_list_free(&file->attrs);
    source_free(file->source);
    free(file);
}
