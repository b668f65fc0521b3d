#include "auxtrace/perf_record.h"

#include "base/packer.h"

enum {
    WORD = sizeof(uint64_t),
    TRAILER_FIELDS =
        SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER,
};

struct record_reader record_reader_over(struct extent records, size_t read_ahead)
{
    return (struct record_reader){
        .window = {.extent = records, .read_ahead = read_ahead},
        .offset = records.offset,
    };
}

void record_reader_free(struct record_reader *reader)
{
    window_free(&reader->window);
}

void record_reader_extend(struct record_reader *reader, bool expects_more)
{
    struct extent *records = &reader->window.extent;
    records->size = records->source->size - records->offset;
    reader->expects_more = expects_more;
    if (reader->stop != READER_DAMAGED)
        reader->stop = READER_RUNNING;
}

struct error *records_find_end(struct extent *records, uint64_t table_bytes, bool *has_table)
{
    records->size = records->source->size - records->offset;
    struct record_reader reader = record_reader_over(*records, 32 * KIB);
    struct error *error = NULL;
    struct perf_record record;
    for (bool found = true; found && !error;)
        error = record_reader_next(&reader, &record, &found);
    record_reader_free(&reader);
    if (error || reader.stop != READER_DAMAGED)
        return error;

    uint8_t word[sizeof(uint64_t)];
    TRY(source_read(records->source, reader.offset, word, sizeof(word)));
    *has_table = table_bytes && load_u64(word) == reader.offset + table_bytes;
    if (*has_table || load_u64(word) == 0)
        records->size = reader.offset - records->offset;
    return NULL;
}

static uint64_t declared_payload_size(const struct perf_record *record)
{
    struct cursor body = record->body;
    if (record->type == RECORD_AUXTRACE)
        return cursor_u64(&body);
    // An older simpleperf keeps its tracing data inside the record.
    return record->type == RECORD_TRACING_DATA && body.left <= WORD ? cursor_u32(&body) : 0;
}

struct error *record_reader_next(struct record_reader *reader, struct perf_record *record,
                                 bool *found)
{
    *found = false;
    const struct extent *records = &reader->window.extent;
    uint64_t left = extent_end(records) - reader->offset;
    if (reader->stop == READER_RUNNING && left < PERF_RECORD_HEADER_SIZE)
        reader->stop = left ? READER_CUT_OFF : READER_AT_END;
    if (reader->stop != READER_RUNNING)
        return NULL;

    const uint8_t *bytes;
    TRY(window_view(&reader->window, reader->offset, PERF_RECORD_HEADER_SIZE, &bytes));
    struct cursor header = cursor_over(bytes, PERF_RECORD_HEADER_SIZE);
    record->type = cursor_u32(&header);
    record->misc = cursor_u16(&header);
    size_t size = cursor_u16(&header);
    if (record_type_is_simpleperfs(record->type)) {
        size |= (size_t)record->misc << 16;
        record->misc = 0;
    }
    bool is_impossible = size < PERF_RECORD_HEADER_SIZE || size > RECORD_MAX_BYTES;
    if (is_impossible || size > left) {
        reader->stop = is_impossible ? READER_DAMAGED : READER_CUT_OFF;
        return NULL;
    }

    TRY(window_view(&reader->window, reader->offset, size, &bytes));
    record->place = (struct extent){records->source, reader->offset, size};
    // By members: gcc copies a whole cursor through the stack, which stalls every record.
    record->body.at = bytes + PERF_RECORD_HEADER_SIZE;
    record->body.left = size - PERF_RECORD_HEADER_SIZE;
    record->body.overrun = false;
    uint64_t payload_size = record->type == RECORD_SAMPLE ? 0 : declared_payload_size(record);
    if (payload_size > left - size) {
        payload_size = left - size;
        reader->stop = READER_CUT_OFF;
        if (reader->expects_more)
            return NULL;
    }
    record->payload = (struct extent){records->source, reader->offset + size, payload_size};
    reader->offset = extent_end(&record->payload);
    *found = true;
    return NULL;
}

const char *record_type_name(uint32_t type)
{
#define RECORD_TYPE_NAME(name, number)                                                             \
    case number:                                                                                   \
        return #name;
    switch (type) {
        PERF_RECORD_TYPES(RECORD_TYPE_NAME)
        SIMPLEPERF_RECORD_TYPES(RECORD_TYPE_NAME)
    default:
        return NULL;
    }
#undef RECORD_TYPE_NAME
}

static size_t bytes_of_fields(uint64_t sample_type, uint64_t fields)
{
    // There are few, and a plain x86-64 build has only a library call for counting bits.
    size_t bytes = 0;
    for (uint64_t present = sample_type & fields; present; present &= present - 1)
        bytes += WORD;
    return bytes;
}

/** All attrs agree on where the ID lies, so any one's @sample_type finds it. 0 if there is none. */
static uint64_t record_id(const struct perf_record *record, uint64_t sample_type)
{
    if (!(sample_type & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
        return 0;
    bool is_outermost = sample_type & SAMPLE_IDENTIFIER;
    struct cursor body = record->body;
    if (record->type == RECORD_SAMPLE) {
        uint64_t before = is_outermost ? 0 : SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR;
        cursor_skip(&body, bytes_of_fields(sample_type, before));
    } else {
        uint64_t after = is_outermost ? 0 : SAMPLE_STREAM_ID | SAMPLE_CPU;
        cursor_skip(&body, (uint64_t)body.left - WORD - bytes_of_fields(sample_type, after));
    }
    return cursor_u64(&body);
}

/** A sample's first fields and a trailer hold the same things, but for IP and ADDR. */
static void origin_read(struct record_origin *origin, struct cursor fields, uint64_t sample_type)
{
    int32_t pid = sample_type & SAMPLE_TID ? cursor_i32(&fields) : origin->pid;
    int32_t tid = sample_type & SAMPLE_TID ? cursor_i32(&fields) : origin->tid;
    uint64_t time = sample_type & SAMPLE_TIME ? cursor_u64(&fields) : 0;
    cursor_skip(&fields, bytes_of_fields(sample_type, SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID));
    int32_t cpu = sample_type & SAMPLE_CPU ? cursor_i32(&fields) : origin->cpu;
    if (fields.overrun)
        return;
    origin->pid = pid;
    origin->tid = tid;
    origin->time = time == UINT64_MAX ? 0 : time;
    origin->cpu = cpu;
}

/** The bytes before the trailer, in the types whose size the kernel can overstate. Else 0. */
static size_t size_before_trailer(const struct perf_record *record)
{
    struct cursor body = record->body;
    switch (record->type) {
    case RECORD_KSYMBOL:
        cursor_skip(&body, 2 * sizeof(uint64_t)); // address; length, type and flags
        cursor_string(&body);
        break;
    case RECORD_BPF_EVENT:
        cursor_skip(&body, 2 * sizeof(uint64_t)); // type, flags and ID; tag
        break;
    case RECORD_TEXT_POKE: {
        cursor_u64(&body); // address
        uint64_t old_length = cursor_u16(&body);
        uint64_t new_length = cursor_u16(&body);
        cursor_skip(&body, old_length + new_length);
        break;
    }
    default:
        return 0;
    }
    cursor_skip(&body, padding_for(record->body.left - body.left, WORD));
    return body.overrun ? 0 : record->body.left - body.left;
}

/**
 * When several events ask for KSYMBOL, BPF_EVENT or TEXT_POKE, the kernel counts the trailers of
 * all in the size but writes only one. This cuts off the stale bytes that follow it.
 */
static struct perf_record without_stale_bytes(const struct perf_record *record,
                                              const struct attr_list *attrs)
{
    struct perf_record cut = *record;
    size_t start = size_before_trailer(record);
    if (!start)
        return cut;
    uint64_t first_type = attrs->attrs.items[0]->sample_type;
    size_t room = record->body.left - start;
    // Trailers differ by event. The right length is the one that ends in an ID with that length.
    size_t longest = (size_t)min_u64(room, bytes_of_fields(TRAILER_FIELDS, TRAILER_FIELDS));
    for (size_t length = longest; length >= WORD; length -= WORD) {
        cut.body.left = start + length;
        const struct perf_id *id = attr_list_find_id(attrs, record_id(&cut, first_type));
        if (id && bytes_of_fields(id->attr->sample_type, TRAILER_FIELDS) == length)
            return cut;
    }
    cut.body.left = start + (size_t)min_u64(room, bytes_of_fields(first_type, TRAILER_FIELDS));
    return cut;
}

static void find_origin(const struct perf_record *record, const struct attr_list *attrs,
                        struct record_origin *origin)
{
    origin->attr = attrs->attrs.items[0];
    if (record->type != RECORD_SAMPLE && !perf_attr_has(origin->attr, ATTR_SAMPLE_ID_ALL))
        return;

    const struct perf_id *id =
        attr_list_find_id(attrs, record_id(record, origin->attr->sample_type));
    if (id) {
        origin->attr = id->attr;
        origin->cpu = id->cpu;
        origin->tid = id->cpu < 0 ? id->tid : -1; // a per-CPU event is inherited by other threads
    }

    uint64_t sample_type = origin->attr->sample_type;
    struct cursor fields = record->body;
    if (record->type == RECORD_SAMPLE) {
        cursor_skip(&fields, bytes_of_fields(sample_type, SAMPLE_IDENTIFIER | SAMPLE_IP));
    } else {
        sample_type &= TRAILER_FIELDS;
        cursor_skip(&fields, (uint64_t)fields.left - bytes_of_fields(sample_type, TRAILER_FIELDS));
    }
    origin_read(origin, fields, sample_type);
}

void perf_record_read_origin(const struct perf_record *record, const struct attr_list *attrs,
                             struct record_origin *origin)
{
    *origin = (struct record_origin){.pid = -1, .tid = -1, .cpu = -1};
    if (attrs->attrs.count == 0 || record->type >= RECORD_FIRST_USER_TYPE)
        return;
    if (record->type == RECORD_SAMPLE) {
        find_origin(record, attrs, origin);
        return;
    }
    struct perf_record true_record = without_stale_bytes(record, attrs);
    find_origin(&true_record, attrs, origin);
}
