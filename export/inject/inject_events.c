#include "export/inject/inject_events.h"

#include "auxtrace/perf_attr_writer.h"
#include "export/script/sample_text.h"

#define FLAG(bit) (UINT64_C(1) << (bit))

enum {
    NEW_ID_DISTANCE = 1000000000, // from the traced event's first ID, as in `perf inject`
};

static uint64_t unused_id(const struct attr_list *a, const struct attr_list *b, uint64_t id)
{
    while (id == 0 || attr_list_find_id(a, id) || (b && attr_list_find_id(b, id)))
        id++;
    return id;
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
                                        const struct capture *capture, const struct itrace *itrace)
{
    struct perf_attr model = {
        .type = ATTR_TYPE_HARDWARE,
        .period = 1,
        .sample_type =
            SAMPLE_IP | SAMPLE_TID | SAMPLE_PERIOD | (capture->is_timed ? SAMPLE_TIME : 0) |
            (itrace->stack_depth ? SAMPLE_CALLCHAIN : 0) | (knows_cpus(capture) ? SAMPLE_CPU : 0) |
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
    TRY(attr_list_add_like(&events->list, &model,
                           unused_id(&events->list, NULL, base + NEW_ID_DISTANCE)));
    *added = *VEC_LAST(&events->list.attrs);
    return NULL;
}

/** One of a merged file, whose IDs may clash with the first file's. */
static struct error *add_merged_event(struct inject_events *events, const struct perf_attr *attr)
{
    const struct perf_attr *first = events->list.attrs.items[0];
    if (attr->sample_type & SAMPLE_READ && attr->read_format != first->read_format)
        return error_new(ERROR_UNSUPPORTED,
                         "one file cannot hold the counter values of %s beside %s; inject each "
                         "capture on its own",
                         attr->name, first->name);
    struct perf_attr model = *attr;
    model.ids = cursor_over(NULL, 0);
    model.read_format = first->read_format;
    model.flags |= FLAG(ATTR_SAMPLE_ID_ALL); // as the first has, since it has times
    return attr_list_add_like(&events->list, &model, unused_id(&events->list, NULL, attr->index));
}

struct error *inject_events_init(struct inject_events *events, const struct capture *capture,
                                 const struct itrace *itrace)
{
    if (capture->file) {
        const struct attr_list *recorded = &capture->file->attrs;
        VEC_FOR (attr, &recorded->attrs)
            TRY(attr_list_add_like(&events->list, *attr,
                                   unused_id(&events->list, recorded, (*attr)->index)));
    }
    for (size_t i = events->list.attrs.count; i < capture->attrs.count; i++)
        TRY(add_merged_event(events, capture->attrs.items[i]));
    if (itrace->wants_branches) {
        struct perf_attr model = model_for_trace(events, capture, itrace);
        model.config = HARDWARE_BRANCHES;
        model.sample_type |= SAMPLE_ADDR;
        TRY(add_trace_event(events, capture, model, &events->branches));
    }
    if (itrace->wants_instructions) {
        struct perf_attr model = model_for_trace(events, capture, itrace);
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

struct error *inject_events_write(const struct inject_events *events, struct perf_writer *writer)
{
    return attr_list_write(&events->list, writer);
}

void inject_events_free(struct inject_events *events)
{
    attr_list_free(&events->list);
}
