#include "auxtrace/perf_attr.h"

static void perf_attr_parse(struct perf_attr *attr)
{
    // A field beyond the end of an older, shorter attr reads as zero, which is what it means.
    struct cursor fields = attr->bytes;
    attr->type = cursor_u32(&fields);
    cursor_u32(&fields); // size
    attr->config = cursor_u64(&fields);
    attr->period = cursor_u64(&fields);
    attr->sample_type = cursor_u64(&fields);
    attr->read_format = cursor_u64(&fields);
    attr->flags = cursor_u64(&fields);
    cursor_skip(&fields, 3 * sizeof(uint64_t)); // wakeup and bp_type, config1, config2
    attr->branch_sample_type = cursor_u64(&fields);
    attr->regs_user = cursor_u64(&fields);
    cursor_skip(&fields, sizeof(uint64_t)); // sample_stack_user, clockid
    attr->regs_intr = cursor_u64(&fields);
}

struct error *attr_list_add(struct attr_list *list, struct cursor bytes, struct cursor ids)
{
    struct perf_attr *attr = arena_alloc(&list->storage, sizeof(*attr));
    TRY_ALLOC(attr);
    attr->index = list->attrs.count;
    attr->bytes = cursor_over(arena_copy(&list->storage, bytes.at, bytes.left), bytes.left);
    attr->ids = cursor_over(arena_copy(&list->storage, ids.at, ids.left), ids.left);
    TRY_ALLOC(attr->bytes.at && attr->ids.at && VEC_PUSH(&list->attrs, attr));
    perf_attr_parse(attr);

    while (ids.left >= sizeof(uint64_t))
        TRY(attr_list_add_id(list, attr, cursor_u64(&ids)));
    return NULL;
}

struct error *attr_list_add_id(struct attr_list *list, struct perf_attr *attr, uint64_t number)
{
    struct perf_id *id = arena_alloc(&list->storage, sizeof(*id));
    TRY_ALLOC(id && table_put(&list->ids, number, 0, id));
    *id = (struct perf_id){.attr = attr, .cpu = -1, .tid = -1};
    list->id_count++;
    return NULL;
}

struct perf_id *attr_list_find_id(const struct attr_list *list, uint64_t id)
{
    return table_get(&list->ids, id, 0);
}

bool attr_list_is_timed(const struct attr_list *list)
{
    VEC_FOR (attr, &list->attrs) {
        if (!((*attr)->sample_type & SAMPLE_TIME) || !perf_attr_has(*attr, ATTR_SAMPLE_ID_ALL))
            return false;
    }
    return list->attrs.count > 0;
}

void attr_list_free(struct attr_list *list)
{
    VEC_FREE(&list->attrs);
    table_free(&list->ids);
    arena_free(&list->storage);
}

int32_t perf_attr_clock(const struct perf_attr *attr)
{
    enum {
        CLOCKID_OFFSET = 92
    };
    struct cursor fields = attr->bytes;
    cursor_skip(&fields, CLOCKID_OFFSET);
    return perf_attr_has(attr, ATTR_USE_CLOCKID) ? cursor_i32(&fields) : -1;
}
