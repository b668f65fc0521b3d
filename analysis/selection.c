#include "analysis/selection.h"

/** Instructions @from up to @to of @range. */
static struct range cut_range(const struct event *event, const struct range *range, uint32_t from,
                              uint32_t to)
{
    struct range part = *range;
    part.start = event_address_in(event, range, from);
    part.instructions = (uint16_t)(to - from);
    uint64_t end = range_end(range);
    if (to < range->instructions) {
        end = event_address_in(event, range, to);
        bool is_narrow = end - event_address_in(event, range, to - 1) == 2;
        part.exit = EXIT_PLAIN;
        part.flags =
            (uint8_t)(range_isa(range) << RANGE_ISA_SHIFT | (is_narrow ? RANGE_ENDS_NARROW : 0));
    }
    part.size = (uint32_t)(end - part.start);
    return part;
}

/** Visits the instructions @from up to @to of a batch, as batches of one range each. */
static struct error *visit_part(const struct event *event, uint64_t from, uint64_t to,
                                event_visitor_fn *visit, void *context)
{
    uint64_t offset = 0;
    for (uint32_t index = 0; offset < to; offset += event->ranges[index++].instructions) {
        const struct range *range = &event->ranges[index];
        uint64_t first = max_u64(from, offset);
        uint64_t end = min_u64(to, offset + range->instructions);
        if (first >= end)
            continue;
        struct range cut =
            cut_range(event, range, (uint32_t)(first - offset), (uint32_t)(end - offset));
        struct event part = *event;
        part.ranges = &cut;
        part.range_count = 1;
        part.address = cut.start;
        part.instructions = cut.instructions;
        part.time = part.end_time = event_time_of(event, end - 1);
        part.pace = 0;
        part.branches = range_is_taken(&cut);
        if (end < event->instructions) {
            part.cycles = 0;
            part.sequel = SEQUEL_FLOW;
            part.next_address =
                range_is_taken(&cut) ? event_target_of(event, index) : range_end(&cut);
            part.next_map = event->map;
        }
        TRY(visit(context, &part));
    }
    return NULL;
}

struct error *selection_visit(const struct filter *filter, const struct event *event,
                              event_visitor_fn *visit, void *context)
{
    if (!filter_passes_task(filter, event) || !filter_passes_map(filter, event->map))
        return NULL;
    if (filter->times.count == 0)
        return visit(context, event);
    VEC_FOR (times, &filter->times) {
        if (event->time >= times->first && event->end_time <= times->last)
            return visit(context, event);
        if (event->end_time >= times->first && event->time <= times->last)
            TRY(visit_part(event, event_count_before(event, times->first),
                           event_count_before(event, add_saturating(times->last, 1)), visit,
                           context));
    }
    return NULL;
}
