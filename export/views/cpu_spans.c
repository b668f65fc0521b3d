#include "export/views/cpu_spans.h"

/** Sets @lane to NULL if there are too many. */
static struct error *lane_for(struct cpu_spans *spans, const struct event *event,
                              struct cpu_lane **lane)
{
    size_t number = table_get_number(&spans->lane_indexes, event->lane, 0);
    if (!number && spans->lanes.count < MAX_CPU_LANES) {
        TRY_ALLOC(
            VEC_PUSH(&spans->lanes, (struct cpu_lane){.number = event->lane, .cpu = event->cpu}));
        number = spans->lanes.count;
        TRY_ALLOC(table_put_number(&spans->lane_indexes, event->lane, 0, number));
    }
    *lane = number ? &spans->lanes.items[number - 1] : NULL;
    if (*lane && (*lane)->cpu != event->cpu)
        (*lane)->cpu = -1;
    return NULL;
}

static void join(struct cpu_span *span, const struct cpu_span *next)
{
    span->end = max_u64(span->end, next->end);
    span->count += next->count;
    if (span->thread == next->thread) {
        span->own += next->own;
    } else if (next->own > span->own) {
        span->thread = next->thread;
        span->own = next->own;
    }
}

static bool are_within_grain(const struct cpu_span *span, const struct cpu_span *next,
                             uint64_t grain)
{
    return next->end <= add_saturating(span->start, grain);
}

/** Returns how many are left. */
static size_t coarsen_list(cpu_span_list *list, uint64_t grain)
{
    size_t kept = 0;
    VEC_FOR (span, list) {
        if (kept && are_within_grain(&list->items[kept - 1], span, grain))
            join(&list->items[kept - 1], span);
        else
            list->items[kept++] = *span;
    }
    return list->count = kept;
}

/** Leaves room for many more, so that the cost for each span stays small. */
static void coarsen(struct cpu_spans *spans)
{
    while (spans->span_count > MAX_CPU_SPANS * 3 / 4) {
        spans->grain = max_u64(add_saturating(spans->grain, spans->grain / 2 + 1),
                               (spans->end - spans->start) / MAX_CPU_SPANS);
        spans->span_count = 0;
        VEC_FOR (lane, &spans->lanes)
            spans->span_count +=
                coarsen_list(&lane->spans, spans->grain) + coarsen_list(&lane->gaps, spans->grain);
    }
}

/** With @goes_on, trace has not stopped since the last span. */
static struct error *add_span(struct cpu_spans *spans, cpu_span_list *list, struct cpu_span span,
                              bool goes_on)
{
    spans->start = spans->span_count ? min_u64(spans->start, span.start) : span.start;
    spans->end = max_u64(spans->end, span.end);
    if (list->count) {
        struct cpu_span *last = VEC_LAST(list);
        bool is_one_run = last->thread == span.thread && last->own == last->count && goes_on;
        if (is_one_run || are_within_grain(last, &span, spans->grain)) {
            join(last, &span);
            return NULL;
        }
    }
    TRY_ALLOC(VEC_PUSH(list, span));
    if (++spans->span_count > MAX_CPU_SPANS)
        coarsen(spans);
    return NULL;
}

static struct error *take_part(struct cpu_spans *spans, const struct event *event,
                               struct interval times)
{
    if (event->time > times.last || max_u64(event->time, event->end_time) < times.first)
        return NULL;
    bool is_gap = event->kind == EVENT_GAP;
    uint64_t count = is_gap ? 1
                            : event_count_before(event, add_saturating(times.last, 1)) -
                                  event_count_before(event, times.first);
    if (count == 0)
        return NULL;
    struct cpu_lane *lane = NULL;
    TRY(lane_for(spans, event, &lane));
    if (!lane) {
        spans->left_out += is_gap ? 0 : count;
        return NULL;
    }

    struct cpu_span span = {
        .count = count, .own = count, .thread = table_key_pair(event->task.pid, event->task.tid)};
    if (spans->has_durations) {
        span.start = max_u64(event->time, times.first);
        span.end = clamp_u64(event->end_time, span.start, times.last);
    } else {
        span.start = spans->end;
        span.end = span.start + (is_gap ? 0 : count);
    }
    if (is_gap)
        return add_span(spans, &lane->gaps, span, false);
    bool goes_on = lane->spans.count && VEC_LAST(&lane->spans)->end >= span.start;
    return add_span(spans, &lane->spans, span, goes_on);
}

struct error *cpu_spans_take(struct cpu_spans *spans, const struct event *event)
{
    const struct filter *filter = spans->filter;
    bool is_wanted = event->kind == EVENT_RANGES ? filter_passes_map(filter, event->map)
                                                 : event->kind == EVENT_GAP && event->is_start;
    if (!is_wanted || !filter_passes_task(filter, event))
        return NULL;
    VEC_FOR (times, &filter->times)
        TRY(take_part(spans, event, *times));
    return filter->times.count ? NULL : take_part(spans, event, (struct interval){0, UINT64_MAX});
}

static int compare_lanes(const void *a, const void *b)
{
    const struct cpu_lane *first = a;
    const struct cpu_lane *second = b;
    int order = compare_u64((uint64_t)first->cpu, (uint64_t)second->cpu);
    return order ? order : compare_u64(first->number, second->number);
}

void cpu_spans_finish(struct cpu_spans *spans)
{
    VEC_SORT(&spans->lanes, compare_lanes);
    table_free(&spans->lane_indexes);
}

void cpu_spans_free(struct cpu_spans *spans)
{
    VEC_FOR (lane, &spans->lanes) {
        VEC_FREE(&lane->spans);
        VEC_FREE(&lane->gaps);
    }
    VEC_FREE(&spans->lanes);
    table_free(&spans->lane_indexes);
}
