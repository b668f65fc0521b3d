#include "export/inject_events.h"

#include "base/packer.h"
#include "export/sample_text.h"

#define FLAG(bit) (UINT64_C(1) << (bit))

enum {
    ATTR_BYTES = 128,             // perf 6.1 refuses a longer one
    NEW_ID_DISTANCE = 1000000000, // from the traced event's first ID, as in `perf inject`
    NAME_ALIGNMENT = 64,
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

static uint64_t unused_id(const struct attr_list *a, const struct attr_list *b, uint64_t id)
{
    while (id == 0 || attr_list_find_id(a, id) || (b && attr_list_find_id(b, id)))
        id++;
    return id;
}

/** Adds an event with the settings of @model; and with @spare_id, if that has no ID. */
static struct error *add_event(struct inject_events *events, const struct perf_attr *model,
                               uint64_t spare_id)
{
    uint8_t bytes[ATTR_BYTES] = {0};
    if (model->bytes.left)
        memcpy(bytes, model->bytes.at, min_u64(model->bytes.left, sizeof(bytes)));
    store_word(bytes + TYPE_OFFSET, model->type | (uint64_t)ATTR_BYTES << 32);
    store_word(bytes + CONFIG_OFFSET, model->config);
    store_word(bytes + PERIOD_OFFSET, model->period);
    store_word(bytes + SAMPLE_TYPE_OFFSET,
               (model->sample_type & SAMPLE_KNOWN_BITS) | SAMPLE_IDENTIFIER);
    store_word(bytes + READ_FORMAT_OFFSET, model->read_format);
    store_word(bytes + FLAGS_OFFSET, model->flags & (FLAG(ATTR_FIRST_AFTER_LINUX_6_1) - 1));
    store_word(bytes + BRANCH_SAMPLE_TYPE_OFFSET,
               model->branch_sample_type & ~(uint64_t)BRANCH_SAMPLE_COUNTERS);

    uint8_t spare[sizeof(spare_id)];
    store_word(spare, spare_id);
    bool has_id = model->ids.left >= sizeof(spare);
    TRY(attr_list_add(&events->list, cursor_over(bytes, sizeof(bytes)),
                      has_id ? model->ids : cursor_over(spare, sizeof(spare))));
    struct perf_attr *added = *VEC_LAST(&events->list.attrs);
    TRY_ALLOC(added->name = arena_copy(&events->list.storage, model->name, strlen(model->name)));
    return NULL;
}

static bool knows_cpus(const struct capture *capture)
{
    VEC_FOR (stream, &capture->streams) {
        if (stream->cpu >= 0)
            return true;
    }
    return false;
}

/** What branch and instruction events have in common. */
static struct perf_attr model_for_trace(const struct inject_events *events,
                                        const struct capture *capture)
{
    struct perf_attr model = {
        .type = ATTR_TYPE_HARDWARE,
        .period = 1,
        .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_PERIOD |
                       (capture->is_timed ? SAMPLE_TIME : 0) |
                       (knows_cpus(capture) ? SAMPLE_CPU : 0) |
                       (capture->machine->cgroups.has_members ? SAMPLE_CGROUP : 0),
    };
    if (events->list.attrs.count) {
        // All events of a file must agree on these.
        const struct perf_attr *first = events->list.attrs.items[0];
        model.read_format = first->read_format;
        model.flags = first->flags & FLAG(ATTR_SAMPLE_ID_ALL);
    }
    if (capture->trace_attr)
        model.flags |= capture->trace_attr->flags &
                       (FLAG(ATTR_EXCLUDE_USER) | FLAG(ATTR_EXCLUDE_KERNEL) |
                        FLAG(ATTR_EXCLUDE_HV) | FLAG(ATTR_EXCLUDE_HOST) | FLAG(ATTR_EXCLUDE_GUEST));
    return model;
}

static struct error *add_trace_event(struct inject_events *events, const struct capture *capture,
                                     struct perf_attr model, const struct perf_attr **added)
{
    char name[SYNTHETIC_NAME_SIZE];
    synthetic_event_name(capture, model.config == HARDWARE_BRANCHES ? "branches" : "instructions",
                         name);
    model.name = name;
    const struct perf_attr *traced = capture->trace_attr;
    uint64_t base = traced ? inject_event_id(events->list.attrs.items[traced->index]) : 0;
    TRY(add_event(events, &model, unused_id(&events->list, NULL, base + NEW_ID_DISTANCE)));
    *added = *VEC_LAST(&events->list.attrs);
    return NULL;
}

struct error *inject_events_init(struct inject_events *events, const struct capture *capture,
                                 const struct itrace *itrace)
{
    if (capture->file) {
        const struct attr_list *recorded = &capture->file->attrs;
        VEC_FOR (attr, &recorded->attrs)
            TRY(add_event(events, *attr, unused_id(&events->list, recorded, (*attr)->index)));
    }
    if (itrace->wants_branches) {
        struct perf_attr model = model_for_trace(events, capture);
        model.config = HARDWARE_BRANCHES;
        model.sample_type |= SAMPLE_ADDR;
        TRY(add_trace_event(events, capture, model, &events->branches));
    }
    if (itrace->wants_instructions) {
        struct perf_attr model = model_for_trace(events, capture);
        model.config = HARDWARE_INSTRUCTIONS;
        if (itrace->unit == PERIOD_INSTRUCTIONS)
            model.period = itrace->period;
        if (itrace->history_size) {
            model.sample_type |= SAMPLE_BRANCH_STACK;
            model.branch_sample_type = BRANCH_SAMPLE_HW_INDEX;
        }
        TRY(add_trace_event(events, capture, model, &events->instructions));
    }
    return NULL;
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
        size_t name_size = strlen(attr->name) + 1;
        pack_bytes(&section, attr->bytes.at, ATTR_BYTES);
        pack_u32(&section, (uint32_t)id_count_of(attr));
        pack_u32(&section, (uint32_t)(name_size + padding_for(name_size, NAME_ALIGNMENT)));
        pack_padded_string(&section, attr->name, NAME_ALIGNMENT);
        pack_bytes(&section, attr->ids.at, id_count_of(attr) * sizeof(uint64_t));
    }
    struct error *error = section.failed
                              ? error_no_memory()
                              : perf_writer_add_feature(writer, FEATURE_EVENT_DESC,
                                                        section.bytes.items, section.bytes.count);
    packer_free(&section);
    return error;
}

struct error *inject_events_write(const struct inject_events *events, struct perf_writer *writer)
{
    VEC_FOR (attr, &events->list.attrs) {
        TRY(write_attr(writer, *attr));
        if ((*attr)->sample_type & SAMPLE_BRANCH_STACK)
            TRY(perf_writer_add_feature(writer, FEATURE_BRANCH_STACK, NULL, 0));
    }
    return write_descriptions(&events->list, writer);
}

void inject_events_free(struct inject_events *events)
{
    attr_list_free(&events->list);
}
