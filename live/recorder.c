#include "live/recorder.h"

#include "auxtrace/perf_attr_writer.h"
#include "auxtrace/perf_sample_writer.h"
#include "live/payload_care.h"

#include <sys/utsname.h>
#include <unistd.h>

enum {
    RECORD_ALIGNMENT = 8,
};

struct recorder {
    struct consumer *consumer;
    struct payload_care care;
    struct attr_list attrs; // in the order of the consumer's
    FILE *output;
    const char *name;
    struct perf_writer *writer;
    struct packer body;
    struct table comms_by_tid; // as the file has them so far
    struct table named_cgroups;
    uint64_t sample_count;
    bool has_open_round;
};

/** Whose a record is, and when. */
struct stamp {
    const struct task *task;
    uint64_t time;
    int32_t cpu;
};

static uint64_t id_for(size_t attr_index)
{
    return attr_index + 1;
}

static struct error *write_body(struct recorder *recorder, uint32_t type, uint16_t misc)
{
    struct packer *body = &recorder->body;
    TRY_ALLOC(!body->failed);
    TRY(perf_writer_add_record(recorder->writer, type, misc, body->bytes.items, body->bytes.count));
    packer_clear(body);
    recorder->has_open_round = true;
    return NULL;
}

/** Adds the trailer that sample_id_all promises. */
static struct error *write_side_band(struct recorder *recorder, uint32_t type, struct stamp stamp)
{
    struct packer *body = &recorder->body;
    pack_i32(body, stamp.task->pid);
    pack_i32(body, stamp.task->tid);
    pack_u64(body, stamp.time);
    pack_i32(body, stamp.cpu);
    pack_u32(body, 0);
    pack_u64(body, id_for(0));
    return write_body(recorder, type, 0);
}

static struct error *remember_comm(struct recorder *recorder, const struct task *task)
{
    if (task->comm)
        TRY_ALLOC(table_put(&recorder->comms_by_tid, (uint64_t)task->tid, 0, (void *)task->comm));
    return NULL;
}

/** Writes a COMM record, unless the file has the name already. */
static struct error *name_task(struct recorder *recorder, struct stamp stamp)
{
    const struct task *task = stamp.task;
    if (!task->comm || table_get(&recorder->comms_by_tid, (uint64_t)task->tid, 0) == task->comm)
        return NULL;
    pack_i32(&recorder->body, task->pid);
    pack_i32(&recorder->body, task->tid);
    pack_padded_string(&recorder->body, task->comm, RECORD_ALIGNMENT);
    TRY(write_side_band(recorder, RECORD_COMM, stamp));
    return remember_comm(recorder, task);
}

static struct error *name_cgroup(struct recorder *recorder, uint64_t id, struct stamp stamp)
{
    if (!stamp.task->cgroup || table_get_number(&recorder->named_cgroups, id, 0))
        return NULL;
    TRY_ALLOC(table_put_number(&recorder->named_cgroups, id, 0, 1));
    pack_u64(&recorder->body, id);
    pack_padded_string(&recorder->body, stamp.task->cgroup, RECORD_ALIGNMENT);
    return write_side_band(recorder, RECORD_CGROUP, stamp);
}

static struct error *take_event(void *context, const struct event *event)
{
    struct recorder *recorder = context;
    struct stamp stamp = {&event->task, event->time, event->cpu};
    if (event->kind == EVENT_GAP) {
        pack_u64(&recorder->body, id_for(0));
        pack_u64(&recorder->body, event->lost_events);
        return write_side_band(recorder, RECORD_LOST, stamp);
    }
    const struct perf_attr *attr = event->recorded->attr;
    struct perf_sample fields = event->recorded->fields;
    fields.id = id_for(attr->index);
    TRY(name_task(recorder, stamp));
    TRY(name_cgroup(recorder, fields.cgroup, stamp));
    TRY(payload_care_apply(&recorder->care, attr, &fields.raw));
    perf_sample_write(&recorder->body, recorder->attrs.attrs.items[attr->index], &fields);
    recorder->sample_count++;
    return write_body(recorder, RECORD_SAMPLE, event->recorded->misc);
}

static struct error *write_fork_or_exit(struct recorder *recorder, uint32_t type,
                                        const struct task_change *change)
{
    struct packer *body = &recorder->body;
    pack_i32(body, change->task.pid);
    pack_i32(body, change->parent.pid);
    pack_i32(body, change->task.tid);
    pack_i32(body, change->parent.tid);
    pack_u64(body, change->time);
    return write_side_band(recorder, type,
                           (struct stamp){&change->parent, change->time, change->cpu});
}

static struct error *take_task_change(void *context, const struct task_change *change)
{
    struct recorder *recorder = context;
    if (change->kind == TASK_FORKED) {
        TRY(name_task(recorder, (struct stamp){&change->parent, change->time, change->cpu}));
        TRY(write_fork_or_exit(recorder, RECORD_FORK, change));
        return remember_comm(recorder, &change->task);
    }
    TRY(name_task(recorder, (struct stamp){&change->task, change->time, change->cpu}));
    if (change->kind != TASK_EXITED)
        return NULL;
    table_remove(&recorder->comms_by_tid, (uint64_t)change->task.tid, 0); // perf forgets it too
    return write_fork_or_exit(recorder, RECORD_EXIT, change);
}

/** Rounds let perf read the file without holding all of it. */
static struct error *end_round(void *context)
{
    struct recorder *recorder = context;
    if (!recorder->has_open_round)
        return NULL;
    TRY(write_body(recorder, RECORD_FINISHED_ROUND, 0));
    recorder->has_open_round = false;
    return fflush(recorder->output) ? error_from_errno("cannot write %s", recorder->name) : NULL;
}

struct error *recorder_new(struct controller *controller, const struct recorder_options *options,
                           struct recorder **out)
{
    struct recorder *recorder = calloc(1, sizeof(*recorder));
    TRY_ALLOC(recorder);
    struct consumer_options wanted = {
        .events = options->events,
        .event_count = options->event_count,
        .wants_markers = true,
        .drain_period_ms = options->drain_period_ms,
        .on_event = take_event,
        .on_task_change = take_task_change,
        .on_drained = end_round,
        .context = recorder,
    };
    struct error *error = controller_subscribe(controller, &wanted, &recorder->consumer);
    if (!error)
        error = payload_care_init(&recorder->care, recorder->consumer, options->keeps_user_data);
    if (error)
        recorder_free(recorder);
    else
        *out = recorder;
    return error;
}

struct error *recorder_start(struct recorder *recorder, FILE *output, const char *name)
{
    recorder->output = output;
    recorder->name = name;
    TRY(perf_writer_new(output, name, PERF_FORM_FILE, &recorder->writer));
    VEC_FOR (attr, &consumer_selection(recorder->consumer)->attrs) {
        struct perf_attr model = *attr;
        model.flags = UINT64_C(1) << ATTR_SAMPLE_ID_ALL;
        if (attr->index == 0) // side-band records are the first event's
            model.flags |= UINT64_C(1) << ATTR_COMM | UINT64_C(1) << ATTR_TASK |
                           (uint64_t)((attr->sample_type & SAMPLE_CGROUP) != 0) << ATTR_CGROUP;
        TRY(attr_list_add_like(&recorder->attrs, &model, id_for(attr->index)));
    }
    return attr_list_write(&recorder->attrs, recorder->writer);
}

static struct error *write_string(struct perf_writer *writer, enum feature_bit bit,
                                  const char *text)
{
    struct packer section = {0};
    pack_feature_string(&section, text);
    return perf_writer_add_packed_feature(writer, bit, &section);
}

static struct error *describe_host(struct perf_writer *writer)
{
    struct utsname host;
    if (uname(&host) != 0)
        return error_from_errno("cannot tell which machine this is");
    TRY(write_string(writer, FEATURE_HOSTNAME, host.nodename));
    TRY(write_string(writer, FEATURE_OSRELEASE, host.release));
    TRY(write_string(writer, FEATURE_ARCH, host.machine));
    struct packer section = {0};
    pack_u32(&section, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
    pack_u32(&section, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
    return perf_writer_add_packed_feature(writer, FEATURE_NRCPUS, &section);
}

static struct error *write_tracing_data(struct recorder *recorder)
{
    struct packer functions = {0};
    payload_care_pack_functions(&recorder->care, &functions);
    struct packer section = {.failed = functions.failed};
    selection_pack_tracing_data(consumer_selection(recorder->consumer),
                                cursor_over(functions.bytes.items, functions.bytes.count),
                                &section);
    packer_free(&functions);
    return perf_writer_add_packed_feature(recorder->writer, FEATURE_TRACING_DATA, &section);
}

static struct error *describe_recording(struct recorder *recorder)
{
    // perf takes a file with no record for that of a killed recorder.
    TRY(write_body(recorder, RECORD_FINISHED_ROUND, 0));
    TRY(write_tracing_data(recorder));
    return describe_host(recorder->writer);
}

struct error *recorder_checkpoint(struct recorder *recorder)
{
    TRY(describe_recording(recorder));
    return perf_writer_checkpoint(recorder->writer);
}

struct error *recorder_finish(struct recorder *recorder)
{
    TRY(describe_recording(recorder));
    return perf_writer_finish(recorder->writer);
}

uint64_t recorder_sample_count(const struct recorder *recorder)
{
    return recorder->sample_count;
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    perf_writer_free(recorder->writer);
    payload_care_free(&recorder->care);
    attr_list_free(&recorder->attrs);
    packer_free(&recorder->body);
    table_free(&recorder->comms_by_tid);
    table_free(&recorder->named_cgroups);
    free(recorder);
}
