#include "timeline/cgroup_records.h"

#include "timeline/recorded.h"

struct error *cgroup_records_take(struct capture *capture, struct cursor body, bool *is_malformed)
{
    uint64_t id = cursor_u64(&body);
    const char *path = cursor_string(&body);
    *is_malformed = body.overrun;
    return *is_malformed ? NULL : cgroups_name(&capture->machine->cgroups, id, path);
}

static bool has_cgroup_field(const struct capture *capture)
{
    VEC_FOR (attr, &capture->attrs) {
        if ((*attr)->sample_type & SAMPLE_CGROUP)
            return true;
    }
    return false;
}

static struct error *see_sample(void *machine, const struct event *event)
{
    return machine_see_cgroup(machine, event->time, event->task.tid,
                              event->recorded->fields.cgroup);
}

struct error *cgroup_records_follow_samples(struct capture *capture)
{
    if (!has_cgroup_field(capture))
        return NULL;
    TRY(recorded_visit_samples(capture, see_sample, capture->machine));
    return machine_inherit_cgroups(capture->machine);
}
