#include "analysis/counts.h"

static struct error *find_site(struct counts *counts, const struct event *event, bool by_cpu,
                               size_t *index)
{
    struct site wanted = {
        .task = event->task,
        .cpu = by_cpu ? event->cpu : -1,
        .image = event->map ? event->map->image : NULL,
    };
    uint64_t key = table_key_pair(wanted.cpu, wanted.task.tid);
    wanted.sibling = table_get_number(&counts->site_indexes, key, (uintptr_t)wanted.image);
    for (size_t number = wanted.sibling; number; number = counts->sites.items[number - 1].sibling) {
        const struct task *task = &counts->sites.items[number - 1].task;
        if (task->pid == wanted.task.pid && task->comm == wanted.task.comm) {
            *index = number - 1;
            return NULL;
        }
    }
    *index = counts->sites.count;
    TRY_ALLOC(VEC_PUSH(&counts->sites, wanted) &&
              table_put_number(&counts->site_indexes, key, (uintptr_t)wanted.image, *index + 1));
    return NULL;
}

static uint64_t second_key(size_t site, const struct range *range)
{
    return (uint64_t)site << 32 | range->size << 2 | range_isa(range);
}

COLD static struct range_count *add_range_count(struct counts *counts, size_t site,
                                                struct range range)
{
    range.flags &= (uint8_t)~RANGE_TAKEN;
    if (!VEC_PUSH(&counts->ranges, (struct range_count){.range = range, .site = site}) ||
        !table_put_number(&counts->range_indexes, range.start, second_key(site, &range),
                          counts->ranges.count))
        return NULL;
    return VEC_LAST(&counts->ranges);
}

/** @shift turns the range's address into an offset. NULL if there is no memory. */
static inline struct range_count *range_count_of(struct counts *counts, size_t site,
                                                 struct range range, uint64_t shift)
{
    range.start += shift;
    size_t number = table_get_number(&counts->range_indexes, range.start, second_key(site, &range));
    return likely(number) ? &counts->ranges.items[number - 1]
                          : add_range_count(counts, site, range);
}

static uint64_t shift_of(const struct event *event)
{
    return event->map ? map_offset_of(event->map, 0) : 0;
}

static struct error *count_ranges(struct counts *counts, size_t site, const struct event *event)
{
    uint64_t shift = shift_of(event);
    for (const struct range *range = event->ranges; range < event->ranges + event->range_count;
         range++) {
        struct range_count *count = range_count_of(counts, site, *range, shift);
        TRY_ALLOC(count);
        count->executions++;
        count->taken += range_is_taken(range);
    }
    return NULL;
}

static struct error *count_cycles(struct counts *counts, size_t site, const struct event *event)
{
    struct range place = {.start = event->address};
    if (event->kind == EVENT_RANGES)
        place = event->ranges[event->range_count - 1];
    struct range_count *count = range_count_of(counts, site, place, shift_of(event));
    TRY_ALLOC(count);
    count->cycles += event->cycles;
    return NULL;
}

static struct error *count_event(struct counts *counts, const struct event *event,
                                 const struct counts_options *options)
{
    size_t site = 0;
    TRY(find_site(counts, event, options->by_cpu, &site));
    struct totals *totals = &counts->sites.items[site].totals;
    totals->cycles += event->cycles;
    totals->gaps += event->kind == EVENT_GAP && event->is_start;
    if (event->kind == EVENT_RANGES) {
        totals->instructions += event->instructions;
        totals->branches += event->branches;
        if (options->by_range)
            TRY(count_ranges(counts, site, event));
    }
    return options->by_range && event->cycles ? count_cycles(counts, site, event) : NULL;
}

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

/** Counts the instructions @from up to @to of a batch. */
static struct error *count_part(struct counts *counts, const struct event *event, uint64_t from,
                                uint64_t to, const struct counts_options *options)
{
    uint64_t offset = 0;
    for (const struct range *range = event->ranges; offset < to; offset += range++->instructions) {
        uint64_t first = max_u64(from, offset);
        uint64_t end = min_u64(to, offset + range->instructions);
        if (first >= end)
            continue;
        struct range cut =
            cut_range(event, range, (uint32_t)(first - offset), (uint32_t)(end - offset));
        struct event part = *event;
        part.ranges = &cut;
        part.range_count = 1;
        part.instructions = cut.instructions;
        part.branches = range_is_taken(&cut);
        part.cycles = end == event->instructions ? event->cycles : 0;
        TRY(count_event(counts, &part, options));
    }
    return NULL;
}

static struct error *count_within(struct counts *counts, const struct event *event,
                                  const struct interval *times,
                                  const struct counts_options *options)
{
    if (event->end_time < times->first || event->time > times->last)
        return NULL;
    if (event->time >= times->first && event->end_time <= times->last)
        return count_event(counts, event, options);
    return count_part(counts, event, event_count_before(event, times->first),
                      event_count_before(event, add_saturating(times->last, 1)), options);
}

struct error *counts_gather(struct counts *counts, struct timeline *timeline,
                            const struct counts_options *options)
{
    const struct filter *filter = options->filter;
    bool is_filtered = !filter_is_empty(filter);
    for (;;) {
        const struct event *event;
        TRY(timeline_next(timeline, &event));
        if (!event)
            return NULL;
        if (event->kind == EVENT_RECORDED || (event->kind == EVENT_EXCEPTION && !event->cycles))
            continue;
        if (is_filtered &&
            !(filter_passes_task(filter, event) && filter_passes_map(filter, event->map)))
            continue;
        if (filter->times.count == 0)
            TRY(count_event(counts, event, options));
        VEC_FOR (times, &filter->times)
            TRY(count_within(counts, event, times, options));
    }
}

void counts_free(struct counts *counts)
{
    VEC_FREE(&counts->sites);
    VEC_FREE(&counts->ranges);
    table_free(&counts->site_indexes);
    table_free(&counts->range_indexes);
}
