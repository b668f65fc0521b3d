#include "analysis/guests/vcpus.h"

#include "timeline/recorded.h"
#include "tracepoint/fields.h"

void vcpus_init(struct vcpus *vcpus, struct tracepoint_formats *formats)
{
    vcpus->has_entry = tracepoint_find_id(formats, "kvm", "kvm_entry", &vcpus->entry_id);
    vcpus->has_exit = tracepoint_find_id(formats, "kvm", "kvm_exit", &vcpus->exit_id);
}

static size_t number_of(const struct vcpus *vcpus, struct task_id task)
{
    return table_get_number(&vcpus->indexes, (uint32_t)task.tid, (uint32_t)task.pid);
}

/** NULL if there is no memory. */
static struct vcpu *vcpu_get(struct vcpus *vcpus, struct task_id task)
{
    size_t number = number_of(vcpus, task);
    if (number)
        return &vcpus->threads.items[number - 1];
    number = vcpus->threads.count + 1;
    bool is_added =
        VEC_PUSH(&vcpus->threads, (struct vcpu){0}) &&
        table_put_number(&vcpus->indexes, (uint32_t)task.tid, (uint32_t)task.pid, number) &&
        table_put_number(&vcpus->indexes, (uint32_t)task.tid, (uint32_t)NO_THREAD, number);
    return is_added ? VEC_LAST(&vcpus->threads) : NULL;
}

struct error *vcpus_take(struct vcpus *vcpus, const struct event *event)
{
    const struct perf_attr *attr = event->recorded->attr;
    bool is_entry = vcpus->has_entry && attr->config == vcpus->entry_id;
    bool is_exit = vcpus->has_exit && attr->config == vcpus->exit_id;
    if (attr->type != ATTR_TYPE_TRACEPOINT || !(is_entry || is_exit) ||
        event->task.tid == NO_THREAD)
        return NULL;
    struct vcpu *vcpu = vcpu_get(vcpus, (struct task_id){event->task.pid, event->task.tid});
    TRY_ALLOC(vcpu);
    uint64_t time = event->recorded->fields.time; // 0 in a capture without times
    vcpu->task = event->task;
    vcpu->entries += is_entry;
    vcpu->exits += is_exit;
    if (is_exit && vcpu->entered && time >= vcpu->entered) {
        vcpu->stays++;
        vcpu->guest_ns += time - vcpu->entered;
    }
    vcpu->entered = is_entry ? time : 0;
    return NULL;
}

static struct error *take_sample(void *vcpus, const struct event *event)
{
    return vcpus_take(vcpus, event);
}

struct error *vcpus_gather(struct vcpus *vcpus, const struct capture *capture)
{
    vcpus_init(vcpus, capture->formats);
    if (!vcpus->has_entry && !vcpus->has_exit)
        return NULL;
    return recorded_visit_samples(capture, take_sample, vcpus);
}

const struct vcpu *vcpus_find(const struct vcpus *vcpus, struct task_id task)
{
    size_t number = number_of(vcpus, task);
    return number ? &vcpus->threads.items[number - 1] : NULL;
}

void vcpus_free(struct vcpus *vcpus)
{
    VEC_FREE(&vcpus->threads);
    table_free(&vcpus->indexes);
}
