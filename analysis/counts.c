#include "analysis/counts.h"

#include "analysis/function_counter.h"
#include "analysis/selection.h"

enum {
    LONGEST_RUN_BYTES = 1 << 28, // so that a run's size fits in its key
    RUNS_AT_ONCE = 128,
};

/** A run that has begun, and may go on in its lane's next batch. */
struct open_run {
    uint64_t start;
    uint32_t size; // 0: there is none
    uint32_t instructions;
    uint32_t site;
    uint8_t isa;
    uint8_t last_size;
};

struct counter {
    struct counts *counts;
    struct counts_options options;
    bool is_filtered;
    struct function_counter *functions; // if they are wanted
    VEC(struct open_run) open_runs;     // by lane
    struct table site_indexes;          // these three give an index + 1
    struct table run_indexes;
    struct table edge_indexes;
    struct table image_numbers;
};

struct error *counter_new(struct counts *counts, const struct counts_options *options,
                          struct counter **out)
{
    TRY_ALLOC(*out = calloc(1, sizeof(**out)));
    (*out)->counts = counts;
    (*out)->options = *options;
    (*out)->is_filtered = !filter_is_empty(options->filter);
    if (options->by_function)
        TRY_ALLOC((*out)->functions = function_counter_new(counts));
    return NULL;
}

void counter_free(struct counter *counter)
{
    if (!counter)
        return;
    function_counter_free(counter->functions);
    VEC_FREE(&counter->open_runs);
    table_free(&counter->site_indexes);
    table_free(&counter->run_indexes);
    table_free(&counter->edge_indexes);
    table_free(&counter->image_numbers);
    free(counter);
}

static struct error *find_site(struct counter *counter, const struct event *event, uint32_t *index)
{
    struct counts *counts = counter->counts;
    struct site wanted = {
        .task = counter->options.merges_threads ? (struct task){.pid = -1, .tid = -1} : event->task,
        .cpu = counter->options.by_cpu ? event->cpu : -1,
        .image = event->map ? event->map->image : NULL,
    };
    uint64_t key = table_key_pair(wanted.cpu, wanted.task.tid);
    wanted.sibling = table_get_number(&counter->site_indexes, key, (uintptr_t)wanted.image);
    for (size_t number = wanted.sibling; number; number = counts->sites.items[number - 1].sibling) {
        const struct task *task = &counts->sites.items[number - 1].task;
        if (task->pid == wanted.task.pid && task->comm == wanted.task.comm &&
            task->cgroup == wanted.task.cgroup) {
            *index = (uint32_t)(number - 1);
            return NULL;
        }
    }
    *index = (uint32_t)counts->sites.count;
    TRY_ALLOC(VEC_PUSH(&counts->sites, wanted) &&
              table_put_number(&counter->site_indexes, key, (uintptr_t)wanted.image,
                               counts->sites.count));
    return NULL;
}

static uint64_t second_key(const struct open_run *run)
{
    return (uint64_t)run->site << 32 | run->size << 2 | run->isa;
}

COLD static struct run_count *add_run_count(struct counter *counter, struct open_run run)
{
    struct counts *counts = counter->counts;
    struct run_count count = {.start = run.start,
                              .size = run.size,
                              .instructions = run.instructions,
                              .site = run.site,
                              .isa = run.isa,
                              .last_size = run.last_size};
    if (!VEC_PUSH(&counts->runs, count) ||
        !table_put_number(&counter->run_indexes, run.start, second_key(&run), counts->runs.count))
        return NULL;
    return VEC_LAST(&counts->runs);
}

/** NULL if there is no memory. */
static inline struct run_count *run_count_of(struct counter *counter, const struct open_run *run)
{
    size_t number = table_get_number(&counter->run_indexes, run->start, second_key(run));
    return likely(number) ? &counter->counts->runs.items[number - 1] : add_run_count(counter, *run);
}

static struct error *add_edge(struct counter *counter, struct edge_count edge)
{
    size_t image_number =
        table_get_number(&counter->image_numbers, (uintptr_t)edge.target_image, 0);
    if (!image_number) {
        image_number = counter->image_numbers.count + 1;
        TRY_ALLOC(table_put_number(&counter->image_numbers, (uintptr_t)edge.target_image, 0,
                                   image_number));
    }
    struct counts *counts = counter->counts;
    uint64_t key = (uint64_t)image_number << 32 | edge.run;
    size_t number = table_get_number(&counter->edge_indexes, edge.target, key);
    if (number)
        counts->edges.items[number - 1].count += edge.count;
    else
        TRY_ALLOC(VEC_PUSH(&counts->edges, edge) &&
                  table_put_number(&counter->edge_indexes, edge.target, key, counts->edges.count));
    return NULL;
}

/** Counts where the range at @index led, which ended the run of @count with a taken branch. */
static struct error *count_edge(struct counter *counter, struct run_count *count,
                                const struct event *event, uint32_t index)
{
    const struct map *map = event->map;
    uint64_t address = event_target_of(event, index);
    bool is_in_map = address >= map->start && address < map->end;
    if (index + 1 == event->range_count && (event->next_map || !is_in_map))
        map = address ? event->next_map : NULL;
    uint64_t target = map ? map_offset_of(map, address) : 0;

    if (map == event->map && (count->usual_target == target || !count->usual_target_count)) {
        count->usual_target = target;
        count->usual_target_count++;
        return NULL;
    }
    size_t run = (size_t)(count - counter->counts->runs.items);
    return add_edge(counter, (struct edge_count){run, map ? map->image : NULL, target, 1});
}

/** Ends a run that no taken branch has ended. */
static struct error *close_run(struct counter *counter, struct open_run *run)
{
    if (run->size == 0)
        return NULL;
    struct run_count *count = run_count_of(counter, run);
    TRY_ALLOC(count);
    count->executions++;
    run->size = run->instructions = 0;
    return NULL;
}

/** Counts @run, which the range at @index ends with a taken branch. */
static inline struct error *count_taken_run(struct counter *counter, const struct open_run *run,
                                            const struct event *event, uint32_t index)
{
    struct run_count *count = run_count_of(counter, run);
    TRY_ALLOC(count);
    count->executions++;
    count->taken++;
    count->exit = event->ranges[index].exit;
    return counter->options.by_edge ? count_edge(counter, count, event, index) : NULL;
}

/** Makes @run end with @range. @shift leads from addresses to offsets. */
static void end_run_at(struct open_run *run, const struct range *range, uint64_t shift)
{
    run->start = range_end(range) - run->size + shift;
    run->isa = (uint8_t)range_isa(range);
    run->last_size = (uint8_t)(range_end(range) - range_last_address(range));
}

/** Counts the ranges of @event from @first up to @end. */
static struct error *count_runs(struct counter *counter, uint32_t site, const struct event *event,
                                uint32_t first, uint32_t end)
{
    struct open_run *open = &counter->open_runs.items[event->lane];
    uint64_t shift = map_offset_of(event->map, 0);
    if (open->site != site || open->start + open->size != event->ranges[first].start + shift ||
        open->size >= LONGEST_RUN_BYTES / 2)
        TRY(close_run(counter, open));

    open->site = site;
    for (uint32_t at = first; at < end;) {
        // Whether a branch is taken cannot be predicted, so the loop that finds them does not ask.
        struct {
            uint32_t index;
            uint32_t size;
            uint32_t instructions;
        } ends[RUNS_AT_ONCE];
        uint32_t count = 0;
        uint32_t size = open->size;
        uint32_t instructions = open->instructions;
        for (uint32_t stop = (uint32_t)min_u64(end, (uint64_t)at + RUNS_AT_ONCE); at < stop; at++) {
            const struct range *range = &event->ranges[at];
            ends[count].index = at;
            ends[count].size = size + range->size;
            ends[count].instructions = instructions + range->instructions;
            uint32_t goes_on = (uint32_t)range_is_taken(range) - 1; // all ones, or none
            size = (size + range->size) & goes_on;
            instructions = (instructions + range->instructions) & goes_on;
            count += range_is_taken(range);
        }
        for (uint32_t i = 0; i < count; i++) {
            struct open_run run = {
                .size = ends[i].size, .instructions = ends[i].instructions, .site = site};
            end_run_at(&run, &event->ranges[ends[i].index], shift);
            TRY(count_taken_run(counter, &run, event, ends[i].index));
        }
        open->size = size;
        open->instructions = instructions;
    }
    end_run_at(open, &event->ranges[end - 1], shift);
    return NULL;
}

static struct error *count_ranges(struct counter *counter, uint32_t site, const struct event *event)
{
    while (counter->open_runs.count <= event->lane)
        TRY_ALLOC(VEC_PUSH(&counter->open_runs, (struct open_run){0}));
    struct open_run *open = &counter->open_runs.items[event->lane];
    if (event->is_start)
        TRY(close_run(counter, open));
    if (!counter->functions || image_symbols(event->map->image)->count == 0)
        return count_runs(counter, site, event, 0, event->range_count);

    for (uint32_t index = 0; index < event->range_count;) {
        uint32_t first = index;
        TRY(function_counter_add_ranges(counter->functions, site, event, &index));
        if (index > first)
            TRY(close_run(counter, open));
        first = index;
        TRY(function_counter_pass_ranges(counter->functions, event, &index));
        if (index > first)
            TRY(count_runs(counter, site, event, first, index));
    }
    return NULL;
}

static struct error *count_cycles(struct counter *counter, uint32_t site, const struct event *event)
{
    struct open_run place = {.start = event->address, .site = site};
    if (event->kind == EVENT_RANGES)
        place.start = range_last_address(&event->ranges[event->range_count - 1]);
    if (event->map)
        place.start = map_offset_of(event->map, place.start);
    struct function_count *function = NULL;
    if (counter->functions)
        TRY(function_counter_find(counter->functions, site, place.start, &function));
    if (function) {
        function->cycles += event->cycles;
        return NULL;
    }
    struct run_count *count = run_count_of(counter, &place);
    TRY_ALLOC(count);
    count->cycles += event->cycles;
    return NULL;
}

static struct error *count_event(void *context, const struct event *event)
{
    struct counter *counter = context;
    uint32_t site = 0;
    TRY(find_site(counter, event, &site));
    struct totals *totals = &counter->counts->sites.items[site].totals;
    totals->cycles += event->cycles;
    totals->gaps += event->kind == EVENT_GAP && event->is_start;
    if (event->kind == EVENT_RANGES) {
        totals->instructions += event->instructions;
        totals->branches += event->branches;
        if (counter->options.by_run)
            TRY(count_ranges(counter, site, event));
    }
    return counter->options.by_run && event->cycles ? count_cycles(counter, site, event) : NULL;
}

struct error *counter_take(struct counter *counter, const struct event *event)
{
    if (event->kind != EVENT_RANGES && event->kind != EVENT_GAP && !event->cycles)
        return NULL;
    return counter->is_filtered
               ? selection_visit(counter->options.filter, event, count_event, counter)
               : count_event(counter, event);
}

struct error *counter_finish(struct counter *counter)
{
    struct counts *counts = counter->counts;
    VEC_FOR (open, &counter->open_runs)
        TRY(close_run(counter, open));
    for (size_t i = 0; i < counts->runs.count; i++) {
        struct run_count *run = &counts->runs.items[i];
        struct image *image = counts->sites.items[run->site].image;
        if (run->usual_target_count)
            TRY(add_edge(counter, (struct edge_count){i, image, run->usual_target,
                                                      run->usual_target_count}));
        run->usual_target_count = 0;
    }
    return NULL;
}

static struct error *visit_event(void *counter, const struct event *event)
{
    return counter_take(counter, event);
}

struct error *counts_gather(struct counts *counts, struct timeline *timeline,
                            const struct counts_options *options)
{
    struct counter *counter = NULL;
    struct error *error = counter_new(counts, options, &counter);
    if (!error)
        error = timeline_visit(timeline, visit_event, counter);
    if (!error)
        error = counter_finish(counter);
    counter_free(counter);
    return error;
}

void counts_free(struct counts *counts)
{
    VEC_FOR (site, &counts->sites)
        VEC_FREE(&site->functions);
    VEC_FREE(&counts->sites);
    VEC_FREE(&counts->runs);
    VEC_FREE(&counts->edges);
}
