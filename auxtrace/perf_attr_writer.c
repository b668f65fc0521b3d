#include "auxtrace/perf_attr_writer.h"

enum {
    ATTR_BYTES = 128, // perf 6.1 refuses a longer one
    STRING_ALIGNMENT = 64,
};

/** Where the fields of an attr lie. */
enum attr_offset {
    TYPE_OFFSET = 0, // and, in the upper half, the size
    CONFIG_OFFSET = 8,
    PERIOD_OFFSET = 16,
    SAMPLE_TYPE_OFFSET = 24,
    READ_FORMAT_OFFSET = 32,
    FLAGS_OFFSET = 40,
    BRANCH_SAMPLE_TYPE_OFFSET = 72,
};

static void store_word(uint8_t *bytes, uint64_t word)
{
    word = htole64(word);
    memcpy(bytes, &word, sizeof(word));
}

struct error *attr_list_add_like(struct attr_list *list, const struct perf_attr *model,
                                 uint64_t spare_id)
{
    uint8_t bytes[ATTR_BYTES] = {0};
    if (model->bytes.left)
        memcpy(bytes, model->bytes.at, (size_t)min_u64(model->bytes.left, sizeof(bytes)));
    store_word(bytes + TYPE_OFFSET, model->type | (uint64_t)ATTR_BYTES << 32);
    store_word(bytes + CONFIG_OFFSET, model->config);
    store_word(bytes + PERIOD_OFFSET, model->period);
    store_word(bytes + SAMPLE_TYPE_OFFSET,
               (model->sample_type & SAMPLE_KNOWN_BITS) | SAMPLE_IDENTIFIER);
    store_word(bytes + READ_FORMAT_OFFSET, model->read_format);
    store_word(bytes + FLAGS_OFFSET,
               model->flags & ((UINT64_C(1) << ATTR_FIRST_AFTER_LINUX_6_1) - 1));
    store_word(bytes + BRANCH_SAMPLE_TYPE_OFFSET,
               model->branch_sample_type & ~(uint64_t)BRANCH_SAMPLE_COUNTERS);

    uint8_t spare[sizeof(spare_id)];
    store_word(spare, spare_id);
    bool has_id = model->ids.left >= sizeof(spare);
    TRY(attr_list_add(list, cursor_over(bytes, sizeof(bytes)),
                      has_id ? model->ids : cursor_over(spare, sizeof(spare))));
    struct perf_attr *added = *VEC_LAST(&list->attrs);
    TRY_ALLOC(added->name = arena_copy(&list->storage, model->name, strlen(model->name)));
    return NULL;
}

void pack_feature_string(struct packer *section, const char *text)
{
    size_t size = strlen(text) + 1;
    pack_u32(section, (uint32_t)(size + padding_for(size, STRING_ALIGNMENT)));
    pack_padded_string(section, text, STRING_ALIGNMENT);
}

struct error *perf_writer_add_packed_feature(struct perf_writer *writer, enum feature_bit bit,
                                             struct packer *section)
{
    struct error *error =
        section->failed
            ? error_no_memory()
            : perf_writer_add_feature(writer, bit, section->bytes.items, section->bytes.count);
    packer_free(section);
    return error;
}

static size_t id_count_of(const struct perf_attr *attr)
{
    return attr->ids.left / sizeof(uint64_t);
}

static struct error *write_attr(struct perf_writer *writer, const struct perf_attr *attr)
{
    uint64_t *ids = calloc(id_count_of(attr), sizeof(*ids));
    TRY_ALLOC(ids);
    struct cursor stored = attr->ids;
    for (size_t i = 0; i < id_count_of(attr); i++)
        ids[i] = cursor_u64(&stored);
    struct error *error =
        perf_writer_add_attr(writer, attr->bytes.at, ATTR_BYTES, ids, id_count_of(attr));
    free(ids);
    return error;
}

static struct error *write_descriptions(const struct attr_list *list, struct perf_writer *writer)
{
    struct packer section = {0};
    pack_u32(&section, (uint32_t)list->attrs.count);
    pack_u32(&section, ATTR_BYTES);
    VEC_FOR (entry, &list->attrs) {
        const struct perf_attr *attr = *entry;
        pack_bytes(&section, attr->bytes.at, ATTR_BYTES);
        pack_u32(&section, (uint32_t)id_count_of(attr));
        pack_feature_string(&section, attr->name);
        pack_bytes(&section, attr->ids.at, id_count_of(attr) * sizeof(uint64_t));
    }
    return perf_writer_add_packed_feature(writer, FEATURE_EVENT_DESC, &section);
}

struct error *attr_list_write(const struct attr_list *list, struct perf_writer *writer)
{
    VEC_FOR (attr, &list->attrs) {
        TRY(write_attr(writer, *attr));
        if ((*attr)->sample_type & SAMPLE_BRANCH_STACK)
            TRY(perf_writer_add_feature(writer, FEATURE_BRANCH_STACK, NULL, 0));
    }
    return write_descriptions(list, writer);
}
