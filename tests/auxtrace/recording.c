#include "tests/auxtrace/recording.h"

#include "tests/support/files.h"
#include "tests/support/testing.h"

enum {
    DATA_OFFSET_AT = 40,
    DATA_SIZE_AT = 48,
    BITMAP_AT = 72,
    SECTION_BYTES = 16,
};

struct recording *recording_load(const char *path)
{
    size_t size;
    char *bytes = read_whole_file(path, &size);
    struct recording *recording = calloc(1, sizeof(*recording));
    if (!recording)
        fail_test("out of memory");
    recording->is_pipe = load_u64(bytes + strlen(PERF_MAGIC)) == PERF_PIPE_HEADER_SIZE;
    size_t start =
        recording->is_pipe ? PERF_PIPE_HEADER_SIZE : (size_t)load_u64(bytes + DATA_OFFSET_AT);
    size_t end = recording->is_pipe ? size : start + (size_t)load_u64(bytes + DATA_SIZE_AT);
    pack_bytes(&recording->head, bytes, start);
    pack_bytes(&recording->records, bytes + start, end - start);

    struct cursor table = cursor_over(bytes + end, size - end);
    for (unsigned bit = 0; !recording->is_pipe && bit < PERF_FEATURE_BITS; bit++) {
        if (bit_is_set((uint8_t)bytes[BITMAP_AT + bit / 8], bit % 8)) {
            const char *section = bytes + cursor_u64(&table);
            pack_bytes(&recording->features[bit], section, (size_t)cursor_u64(&table));
        }
    }
    free(bytes);
    return recording;
}

static void complete_file_form(const struct recording *recording, struct packer *file)
{
    uint64_t data_size = htole64(recording->records.bytes.count);
    memcpy(file->bytes.items + DATA_SIZE_AT, &data_size, sizeof(data_size));
    uint8_t *bitmap = memset(file->bytes.items + BITMAP_AT, 0, PERF_FEATURE_BITS / 8);
    size_t offset = file->bytes.count;
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        if (recording->features[bit].bytes.count) {
            bitmap[bit / 8] |= (uint8_t)(1U << bit % 8);
            offset += SECTION_BYTES;
        }
    }
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        size_t size = recording->features[bit].bytes.count;
        if (size) {
            pack_u64(file, offset);
            pack_u64(file, size);
            offset += size;
        }
    }
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++)
        pack_packer(file, &recording->features[bit]);
}

void recording_save(struct recording *recording, const char *path)
{
    struct packer *file = &recording->head;
    pack_packer(file, &recording->records);
    if (!recording->is_pipe)
        complete_file_form(recording, file);
    assert_false(file->failed);
    write_whole_file(path, file->bytes.items, file->bytes.count);
    recording_free(recording);
}

void recording_free(struct recording *recording)
{
    packer_free(&recording->head);
    packer_free(&recording->records);
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++)
        packer_free(&recording->features[bit]);
    free(recording);
}

struct packer recording_take_records(struct recording *recording)
{
    struct packer records = recording->records;
    recording->records = (struct packer){0};
    return records;
}

bool raw_record_next(struct cursor *records, struct raw_record *record)
{
    if (records->left == 0)
        return false;
    struct cursor fields = *records;
    record->type = cursor_u32(&fields);
    cursor_u16(&fields); // misc
    record->bytes = cursor_split(records, cursor_u16(&fields));
    bool has_payload = record->type == RECORD_AUXTRACE || record->type == RECORD_TRACING_DATA;
    record->payload = cursor_split(records, has_payload ? cursor_u32(&fields) : 0);
    assert_false(records->overrun);
    return true;
}

void pack_raw_record(struct packer *packer, const struct raw_record *record)
{
    pack_bytes(packer, record->bytes.at, record->bytes.left);
    pack_bytes(packer, record->payload.at, record->payload.left);
}

void pack_record(struct packer *packer, uint32_t type, const void *body, size_t size)
{
    size_t whole = PERF_RECORD_HEADER_SIZE + size;
    pack_u32(packer, type);
    pack_u16(packer, (uint16_t)(whole >> 16));
    pack_u16(packer, (uint16_t)whole);
    pack_bytes(packer, body, size);
}
