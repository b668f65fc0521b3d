#include "timeline/filter.h"

bool intervals_pass(const interval_list *list, uint64_t value)
{
    VEC_FOR (interval, list) {
        if (value >= interval->first && value <= interval->last)
            return true;
    }
    return list->count == 0;
}

static bool names_pass(const name_list *list, const char *name)
{
    VEC_FOR (wanted, list) {
        if (strcmp(*wanted, name ? name : UNKNOWN_NAME) == 0)
            return true;
    }
    return list->count == 0;
}

static bool cgroups_pass(const name_list *list, const char *path)
{
    VEC_FOR (wanted, list) {
        if (path ? cgroup_is_within(path, *wanted) : strcmp(*wanted, UNKNOWN_NAME) == 0)
            return true;
    }
    return list->count == 0;
}

bool filter_is_empty(const struct filter *filter)
{
    return !(filter->tids.count || filter->pids.count || filter->cpus.count ||
             filter->times.count || filter->comms.count || filter->cgroups.count ||
             filter->dsos.count || filter->symbols.count);
}

bool filter_passes_task(const struct filter *filter, const struct event *event)
{
    return intervals_pass(&filter->tids, (uint64_t)event->task.tid) &&
           intervals_pass(&filter->pids, (uint64_t)event->task.pid) &&
           intervals_pass(&filter->cpus, (uint64_t)event->cpu) &&
           names_pass(&filter->comms, event->task.comm) &&
           cgroups_pass(&filter->cgroups, event->task.cgroup);
}

bool filter_passes_image(const struct filter *filter, const struct image *image)
{
    if (!image)
        return names_pass(&filter->dsos, NULL);
    return names_pass(&filter->dsos, image->identity.name) ||
           names_pass(&filter->dsos, image->short_name);
}

bool filter_passes_map(const struct filter *filter, const struct map *map)
{
    return filter_passes_image(filter, map ? map->image : NULL);
}

bool filter_passes_symbol(const struct filter *filter, const struct symbol *symbol)
{
    if (!symbol)
        return names_pass(&filter->symbols, NULL);
    VEC_FOR (wanted, &filter->symbols) {
        if (symbol_has_name(symbol, *wanted))
            return true;
    }
    return filter->symbols.count == 0;
}

bool filter_passes_loss(const struct filter *filter, const struct event *event)
{
    return intervals_pass(&filter->cpus, (uint64_t)event->cpu) &&
           intervals_pass(&filter->times, event->time);
}

bool filter_passes_sample(const struct filter *filter, const struct sample *sample)
{
    if (sample->kind == SAMPLE_OF_LOSS)
        return filter_passes_loss(filter, sample->event);
    return filter_passes_task(filter, sample->event) &&
           intervals_pass(&filter->times, sample->time) && filter_passes_map(filter, sample->map) &&
           (filter->symbols.count == 0 ||
            filter_passes_symbol(filter, map_symbol_at(sample->map, sample->ip)));
}

void name_list_free(name_list *list)
{
    VEC_FOR (name, list)
        free(*name);
    VEC_FREE(list);
}

void filter_free(struct filter *filter)
{
    VEC_FREE(&filter->tids);
    VEC_FREE(&filter->pids);
    VEC_FREE(&filter->cpus);
    VEC_FREE(&filter->times);
    name_list_free(&filter->comms);
    name_list_free(&filter->cgroups);
    name_list_free(&filter->dsos);
    name_list_free(&filter->symbols);
}
