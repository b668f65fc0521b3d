// The walk over a perf.data's records, some of which say more about the file itself.
#include "auxtrace/perf_file.h"

enum {
    EVENT_UPDATE_NAME = 2
};

static struct error *absorb_attr(struct perf_file *file, struct cursor body)
{
    struct cursor fields = body;
    cursor_u32(&fields); // type
    uint32_t size = cursor_u32(&fields);
    struct cursor attr = cursor_split(&body, size ? size : PERF_FIRST_ATTR_SIZE);
    if (body.overrun)
        return perf_file_bad_header(file, "table of events");
    TRY(perf_file_check_room(file, 1, body.left / sizeof(uint64_t)));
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

static void absorb_tracing_data(struct perf_file *file, const struct perf_record *record)
{
    struct extent data = record->payload;
    if (data.size == 0) { // simpleperf's lies inside the record
        struct cursor body = record->body;
        uint32_t size = cursor_u32(&body);
        data = (struct extent){record->place.source, extent_end(&record->place) - body.left,
                               min_u64(size, body.left)};
    }
    file->features[FEATURE_TRACING_DATA] = data;
}

/** simpleperf lists the IDs of events that it opens late, as on a CPU that comes online. */
static struct error *absorb_event_ids(struct perf_file *file, struct cursor body)
{
    struct attr_list *list = &file->attrs;
    for (uint64_t count = cursor_u64(&body); count > 0; count--) {
        uint64_t index = cursor_u64(&body);
        uint64_t id = cursor_u64(&body);
        if (body.overrun)
            break;
        TRY(perf_file_check_room(file, 0, 1));
        if (index < list->attrs.count && !attr_list_find_id(list, id))
            TRY(attr_list_add_id(list, list->attrs.items[index], id));
    }
    return NULL;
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
    case RECORD_SIMPLEPERF_TRACING_DATA:
        absorb_tracing_data(file, record);
        break;
    case RECORD_SIMPLEPERF_EVENT_ID:
        return absorb_event_ids(file, record->body);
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

struct file_walk {
    struct perf_file *file;
    record_visitor_fn *visit;
    void *context;
};

static struct error *absorb_and_visit(void *context, const struct perf_record *record)
{
    const struct file_walk *walk = context;
    TRY(absorb(walk->file, record));
    return walk->visit(walk->context, record);
}

struct error *perf_file_walk(struct perf_file *file, record_visitor_fn *visit, void *context)
{
    struct file_walk walk = {file, visit, context};
    struct unwrapper *unwrapper = &file->unwrapper;
    unwrapper->is_cut_off = file->is_cut_off;
    struct extent first_records = file->features[FEATURE_SIMPLEPERF_FIRST_RECORDS];
    if (first_records.source)
        TRY(unwrapper_walk(unwrapper, first_records, absorb_and_visit, &walk));
    TRY(unwrapper_walk(unwrapper, file->records, absorb_and_visit, &walk));
    VEC_FOR (part, &file->folder.parts)
        TRY(unwrapper_walk(unwrapper, (struct extent){*part, 0, (*part)->size}, absorb_and_visit,
                           &walk));
    file->is_cut_off = unwrapper->is_cut_off;
    return NULL;
}
