#include "auxtrace/perf_writer.h"

#include "base/packer.h"

enum {
    SECTION_SIZE = 16, // {u64 offset, u64 size}
    RECORD_ALIGNMENT = 8,
};

struct perf_writer {
    FILE *output;
    const char *name;
    enum perf_form form;
    uint64_t position;
    bool started; // the header is written

    // File form only.
    size_t attr_size;
    struct packer ids;        // these follow the header
    struct packer attr_table; // and this follows them
    uint64_t data_size;
    uint64_t checkpoint_size; // of the features that lie after `data_size`, among the records
    struct packer auxtrace_index;
    struct packer features[PERF_FEATURE_BITS];
    uint8_t feature_bitmap[PERF_FEATURE_BITS / 8];
};

struct error *perf_writer_new(FILE *output, const char *name, enum perf_form form,
                              struct perf_writer **out)
{
    if (form == PERF_FORM_FILE && ftello(output) != 0)
        return error_new(ERROR_USAGE, "%s: cannot seek in it; write the pipe form instead", name);
    struct perf_writer *writer = calloc(1, sizeof(*writer));
    TRY_ALLOC(writer);
    writer->output = output;
    writer->name = name;
    writer->form = form;
    *out = writer;
    return NULL;
}

void perf_writer_free(struct perf_writer *writer)
{
    if (!writer)
        return;
    packer_free(&writer->ids);
    packer_free(&writer->attr_table);
    packer_free(&writer->auxtrace_index);
    for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++)
        packer_free(&writer->features[bit]);
    free(writer);
}

static struct error *write_bytes(struct perf_writer *writer, const void *bytes, size_t size)
{
    if (size && fwrite(bytes, size, 1, writer->output) != 1)
        return error_from_errno("cannot write %s", writer->name);
    writer->position += size;
    return NULL;
}

static struct error *write_packed(struct perf_writer *writer, const struct packer *packer)
{
    TRY_ALLOC(!packer->failed);
    return write_bytes(writer, packer->bytes.items, packer->bytes.count);
}

static struct error *write_and_free(struct perf_writer *writer, struct packer *packer)
{
    struct error *error = write_packed(writer, packer);
    packer_free(packer);
    return error;
}

static void pack_section(struct packer *packer, uint64_t offset, uint64_t size)
{
    pack_u64(packer, offset);
    pack_u64(packer, size);
}

static uint64_t attr_table_offset(const struct perf_writer *writer)
{
    return PERF_FILE_HEADER_SIZE + writer->ids.bytes.count;
}

static uint64_t data_offset(const struct perf_writer *writer)
{
    return attr_table_offset(writer) + writer->attr_table.bytes.count;
}

static struct error *write_header(struct perf_writer *writer)
{
    struct packer header = {0};
    pack_bytes(&header, PERF_MAGIC, strlen(PERF_MAGIC));
    if (writer->form == PERF_FORM_PIPE) {
        pack_u64(&header, PERF_PIPE_HEADER_SIZE);
        return write_and_free(writer, &header);
    }
    pack_u64(&header, PERF_FILE_HEADER_SIZE);
    pack_u64(&header, writer->attr_size + SECTION_SIZE);
    pack_section(&header, attr_table_offset(writer), writer->attr_table.bytes.count);
    pack_section(&header, data_offset(writer), writer->data_size);
    pack_section(&header, 0, 0); // event types, which perf no longer uses
    pack_bytes(&header, writer->feature_bitmap, sizeof(writer->feature_bitmap));
    return write_and_free(writer, &header);
}

static struct error *start_once(struct perf_writer *writer)
{
    if (writer->started)
        return NULL;
    writer->started = true;
    TRY(write_header(writer));
    TRY(write_packed(writer, &writer->ids));
    return write_packed(writer, &writer->attr_table);
}

struct error *perf_writer_add_record(struct perf_writer *writer, uint32_t type, uint16_t misc,
                                     const void *body, size_t size)
{
    if (size > UINT16_MAX - PERF_RECORD_HEADER_SIZE)
        return error_new(ERROR_USAGE, "%s: %zu bytes are too many for a record of type %u",
                         writer->name, size, type);
    TRY(start_once(writer));
    uint64_t whole_size = PERF_RECORD_HEADER_SIZE + size;
    if (type == RECORD_AUXTRACE && writer->form == PERF_FORM_FILE)
        pack_section(&writer->auxtrace_index, writer->position, whole_size);
    uint64_t header = htole64(type | (uint64_t)misc << 32 | whole_size << 48);
    TRY(write_bytes(writer, &header, sizeof(header)));
    return write_bytes(writer, body, size);
}

struct error *perf_writer_add_payload(struct perf_writer *writer, const void *bytes, size_t size)
{
    return write_bytes(writer, bytes, size);
}

static struct error *add_record_and_free(struct perf_writer *writer, uint32_t type,
                                         struct packer *body)
{
    struct error *error = body->failed ? error_no_memory()
                                       : perf_writer_add_record(writer, type, 0, body->bytes.items,
                                                                body->bytes.count);
    packer_free(body);
    return error;
}

static void pack_ids(struct packer *packer, const uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_u64(packer, ids[i]);
}

struct error *perf_writer_add_attr(struct perf_writer *writer, const void *attr, size_t size,
                                   const uint64_t *ids, size_t id_count)
{
    if (writer->form == PERF_FORM_PIPE) {
        struct packer body = {0};
        pack_bytes(&body, attr, size);
        pack_ids(&body, ids, id_count);
        return add_record_and_free(writer, RECORD_ATTR, &body);
    }
    if (writer->started || (writer->attr_size && writer->attr_size != size))
        return error_new(ERROR_USAGE, "%s: attrs must have one size, and come before any record",
                         writer->name);
    writer->attr_size = size;
    pack_bytes(&writer->attr_table, attr, size);
    pack_section(&writer->attr_table, PERF_FILE_HEADER_SIZE + writer->ids.bytes.count,
                 id_count * sizeof(*ids));
    pack_ids(&writer->ids, ids, id_count);
    TRY_ALLOC(!writer->attr_table.failed && !writer->ids.failed);
    return NULL;
}

// Tracepoint formats can exceed a record's 64 KiB, so they have a record type with a payload.
static struct error *pipe_tracing_data(struct perf_writer *writer, const void *bytes, size_t size)
{
    static const uint8_t zeros[RECORD_ALIGNMENT];
    size_t padding = padding_for(size, RECORD_ALIGNMENT);
    if (size > UINT32_MAX - padding)
        return error_new(ERROR_USAGE, "%s: the tracepoint formats are too large", writer->name);
    struct packer body = {0};
    pack_u32(&body, (uint32_t)(size + padding));
    pack_u32(&body, 0);
    TRY(add_record_and_free(writer, RECORD_TRACING_DATA, &body));
    TRY(write_bytes(writer, bytes, size));
    return write_bytes(writer, zeros, padding);
}

static struct error *pipe_feature(struct perf_writer *writer, enum feature_bit bit,
                                  const void *bytes, size_t size)
{
    if (bit == FEATURE_TRACING_DATA)
        return pipe_tracing_data(writer, bytes, size);
    struct packer body = {0};
    pack_u64(&body, bit);
    pack_bytes(&body, bytes, size);
    return add_record_and_free(writer, RECORD_FEATURE, &body);
}

/** Marks the feature as present, and gives its section, emptied. */
static struct packer *begin_feature(struct perf_writer *writer, enum feature_bit bit)
{
    writer->feature_bitmap[bit / 8] |= (uint8_t)(1 << bit % 8);
    packer_clear(&writer->features[bit]);
    return &writer->features[bit];
}

struct error *perf_writer_add_feature(struct perf_writer *writer, enum feature_bit bit,
                                      const void *bytes, size_t size)
{
    if ((unsigned)bit >= PERF_FEATURE_BITS)
        return error_new(ERROR_USAGE, "%s: there is no feature %u", writer->name, (unsigned)bit);
    if (writer->form == PERF_FORM_PIPE)
        return pipe_feature(writer, bit, bytes, size);
    struct packer *section = begin_feature(writer, bit);
    pack_bytes(section, bytes, size);
    TRY_ALLOC(!section->failed);
    return NULL;
}

static bool has_feature(const struct perf_writer *writer, size_t bit)
{
    return bit_is_set(writer->feature_bitmap[bit / 8], bit % 8);
}

static void add_auxtrace_index(struct perf_writer *writer)
{
    const struct packer *index = &writer->auxtrace_index;
    if (!index->bytes.count && !index->failed)
        return;
    struct packer *section = begin_feature(writer, FEATURE_AUXTRACE);
    pack_u64(section, index->bytes.count / SECTION_SIZE);
    pack_packer(section, index);
}

static struct error *write_features(struct perf_writer *writer)
{
    uint64_t offset = writer->position;
    for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++)
        offset += has_feature(writer, bit) ? SECTION_SIZE : 0;

    struct packer table = {0};
    for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        if (has_feature(writer, bit))
            pack_section(&table, offset, writer->features[bit].bytes.count);
        offset += writer->features[bit].bytes.count;
    }
    TRY(write_and_free(writer, &table));
    for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++)
        TRY(write_packed(writer, &writer->features[bit]));
    return NULL;
}

static struct error *seek_to(struct perf_writer *writer, uint64_t position)
{
    writer->position = position;
    if (fseeko(writer->output, (off_t)position, SEEK_SET) != 0)
        return error_from_errno("cannot write %s", writer->name);
    return NULL;
}

/** Turns the features of the last checkpoint into records that say nothing. */
static struct error *erase_checkpoint(struct perf_writer *writer)
{
    TRY(seek_to(writer, data_offset(writer) + writer->data_size));
    for (; writer->checkpoint_size; writer->checkpoint_size -= PERF_RECORD_HEADER_SIZE)
        TRY(perf_writer_add_record(writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
    return NULL;
}

static struct error *finish_file(struct perf_writer *writer)
{
    uint64_t data_end = writer->position;
    add_auxtrace_index(writer);
    TRY(write_features(writer));
    uint64_t end = writer->position;

    TRY(erase_checkpoint(writer));
    writer->data_size = data_end - data_offset(writer);
    TRY(seek_to(writer, 0));
    TRY(write_header(writer));
    return seek_to(writer, end);
}

struct error *perf_writer_finish(struct perf_writer *writer)
{
    TRY(start_once(writer));
    if (writer->form == PERF_FORM_FILE)
        TRY(finish_file(writer));
    if (fflush(writer->output) != 0)
        return error_from_errno("cannot write %s", writer->name);
    return NULL;
}

struct error *perf_writer_checkpoint(struct perf_writer *writer)
{
    static const uint8_t zeros[PERF_RECORD_HEADER_SIZE];
    TRY(perf_writer_finish(writer));
    if (writer->form == PERF_FORM_PIPE)
        return NULL;
    uint64_t size = writer->position - data_offset(writer) - writer->data_size;
    size_t padding = padding_for((size_t)size, PERF_RECORD_HEADER_SIZE);
    writer->checkpoint_size = size + padding;
    return write_bytes(writer, zeros, padding);
}
