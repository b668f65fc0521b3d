#include "live/argument_probe.h"

#include "base/heap.h"
#include "live/bpf/arguments.h"
#include "live/controller.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

static const _Alignas(uint64_t) uint8_t program_bytes[] = {
#include "arguments.bpf.inc"
};

struct timed_copy {
    uint64_t time;
    struct probe_copy head;
    uint8_t bytes[];
};

struct argument_probe {
    enum syscall_abi abi;
    struct bpf_object *object;
    VEC(struct bpf_link *) links;
    struct perf_buffer *buffer;
    heap by_time;        // copies whose time has not come
    struct table latest; // the others, by TID and argument, until their call takes them
    uint64_t read_count;
    uint64_t newest_time;
    uint64_t skipped_until;
    uint64_t lost_count;
};

/** Its time is perf's, as that of the tracefs instance is. */
static void keep_sample(struct argument_probe *probe, struct cursor body)
{
    uint64_t time = cursor_u64(&body);
    cursor_u32(&body); // the size of the rest
    struct probe_copy head;
    const uint8_t *head_bytes = cursor_bytes(&body, sizeof(head));
    if (!head_bytes)
        return;
    memcpy(&head, head_bytes, sizeof(head));
    struct timed_copy *copy = head.size <= body.left ? malloc(sizeof(*copy) + head.size) : NULL;
    if (!copy ||
        !heap_push(&probe->by_time, (struct heap_entry){time, {probe->read_count++}, copy})) {
        free(copy);
        probe->lost_count++;
        return;
    }
    copy->time = time;
    copy->head = head;
    memcpy(copy->bytes, body.at, head.size);
    probe->newest_time = max_u64(probe->newest_time, time);
}

static enum bpf_perf_event_ret take_record(void *context, int cpu, struct perf_event_header *header)
{
    struct argument_probe *probe = context;
    (void)cpu;
    struct cursor body = cursor_over(header + 1, header->size - sizeof(*header));
    if (header->type == PERF_RECORD_SAMPLE) {
        keep_sample(probe, body);
    } else if (header->type == PERF_RECORD_LOST) {
        cursor_u64(&body); // the event's ID
        probe->lost_count += cursor_u64(&body);
    }
    return LIBBPF_PERF_EVENT_CONT;
}

static struct error *advance_to(struct argument_probe *probe, uint64_t time)
{
    if (probe->newest_time <= time)
        perf_buffer__consume(probe->buffer);
    for (const struct heap_entry *top; (top = heap_top(&probe->by_time)) && top->time <= time;) {
        struct timed_copy *copy = top->item;
        struct timed_copy *older = table_get(&probe->latest, copy->head.tid, copy->head.index);
        TRY_ALLOC(table_put(&probe->latest, copy->head.tid, copy->head.index, copy));
        heap_pop(&probe->by_time);
        free(older);
    }
    return NULL;
}

static bool may_have_copies(const struct call *call)
{
    for (size_t i = 0; call_argument_type(call, i) != ARG_NONE; i++) {
        enum argument_type type = call_argument_type(call, i);
        if (argument_is_text(type) || type == ARG_SOCKET_ADDRESS || type == ARG_WRITTEN_DATA)
            return true;
    }
    return false;
}

struct error *argument_probe_add_details(struct argument_probe *probe, struct call *call,
                                         uint64_t time)
{
    if (!may_have_copies(call))
        return NULL;
    TRY(advance_to(probe, time));
    for (size_t i = 0; probe->latest.count && i < SYSCALL_ARGUMENTS; i++) {
        struct timed_copy *copy = table_get(&probe->latest, (uint32_t)call->task.tid, i);
        if (!copy)
            continue;
        table_remove(&probe->latest, (uint32_t)call->task.tid, i);
        bool fits = copy->time > probe->skipped_until && call->syscall->abi == probe->abi &&
                    copy->head.number == call->syscall->number &&
                    copy->head.pointer == call->arguments[i];
        bool has_memory = !fits || call_add_detail(call, i, copy->bytes, copy->head.size);
        free(copy);
        TRY_ALLOC(has_memory);
    }
    return NULL;
}

void argument_probe_skip_to(struct argument_probe *probe, uint64_t time)
{
    probe->skipped_until = max_u64(probe->skipped_until, time);
}

uint64_t argument_probe_lost_count(const struct argument_probe *probe)
{
    return probe->lost_count;
}

static struct error *refusal(const char *step)
{
    if (errno == EPERM)
        return error_new(ERROR_SYSTEM,
                         "no permission to %s the BPF program; run as root, or with "
                         "CAP_BPF and CAP_PERFMON",
                         step);
    return error_from_errno("cannot %s the BPF program, which needs Linux 5.5 with "
                            "CONFIG_BPF_EVENTS",
                            step);
}

static int map_fd(const struct argument_probe *probe, const char *name)
{
    return bpf_object__find_map_fd_by_name(probe->object, name);
}

static struct error *set_entry(const struct argument_probe *probe, const char *map, uint32_t key,
                               const void *value)
{
    return bpf_map_update_elem(map_fd(probe, map), &key, value, BPF_ANY) ? refusal("set up") : NULL;
}

static struct error *set_plans(const struct argument_probe *probe, size_t written_data_bytes)
{
    for (uint32_t number = 0; number < PROBE_CALL_LIMIT; number++) {
        const char *name = abi_call_name(probe->abi, number);
        const struct signature *signature = name ? signature_find(probe->abi, name) : NULL;
        if (!signature)
            continue;
        struct probe_plan plan = {.replaces_memory = signature->role == ROLE_EXECS};
        for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
            enum argument_type type = signature->parameters[i].type;
            plan.is_string[i] = argument_is_text(type);
            if (plan.is_string[i])
                plan.most_bytes[i] = PROBE_LONGEST_COPY;
            else if (type == ARG_SOCKET_ADDRESS)
                plan.most_bytes[i] = PROBE_LONGEST_ADDRESS;
            else if (type == ARG_WRITTEN_DATA)
                plan.most_bytes[i] = (uint16_t)min_u64(written_data_bytes, PROBE_LONGEST_COPY);
        }
        TRY(set_entry(probe, "plans", number, &plan));
    }
    return NULL;
}

static struct error *follow_process(const struct argument_probe *probe, int32_t id)
{
    struct proc_task task;
    uint32_t pid = (uint32_t)(proc_read_task(id, &task) ? task.pid : id); // -p may name a thread
    uint32_t key = pid / PROBE_PIDS_IN_BLOCK;
    struct probe_pid_block block;
    if (bpf_map_lookup_elem(map_fd(probe, "pids"), &key, &block) != 0)
        return refusal("set up");
    block.is_followed[pid % PROBE_PIDS_IN_BLOCK] = true;
    return set_entry(probe, "pids", key, &block);
}

static struct error *set_cgroup(const struct argument_probe *probe, const char *cgroup)
{
    char mount[PATH_MAX];
    TRY(proc_find_cgroup_mount(mount));
    char path[2 * PATH_MAX];
    snprintf(path, sizeof(path), "%s%s", mount, cgroup);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("%s", path);
    struct error *error = set_entry(probe, "cgroup", 0, &fd);
    close(fd);
    return error;
}

static struct error *set_tasks(const struct argument_probe *probe,
                               const struct running_tasks *tasks)
{
    for (size_t i = 0; i < tasks->pid_count; i++)
        TRY(follow_process(probe, tasks->pids[i]));
    if (tasks->cgroup)
        TRY(set_cgroup(probe, tasks->cgroup));
    struct probe_settings settings = {
        .follows_all = !tasks->pid_count,
        .own_pid = (uint32_t)getpid(),
        .has_cgroup = tasks->cgroup != NULL,
    };
    return set_entry(probe, "settings", 0, &settings);
}

static struct error *open_buffer(struct argument_probe *probe, uint64_t bytes)
{
    size_t page_size = (size_t)getpagesize();
    size_t pages = 1;
    while (pages * page_size < max_u64(bytes, 4 * (uint64_t)PROBE_LONGEST_COPY))
        pages *= 2;
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_BPF_OUTPUT,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
    };
    probe->buffer =
        perf_buffer__new_raw(map_fd(probe, "copies"), pages, &attr, take_record, probe, NULL);
    return probe->buffer ? NULL : refusal("make buffers for");
}

static struct error *attach(struct argument_probe *probe)
{
    for (struct bpf_program *program = NULL;
         (program = bpf_object__next_program(probe->object, program));) {
        TRY_ALLOC(VEC_RESERVE(&probe->links, 1));
        struct bpf_link *link = bpf_program__attach(program);
        if (!link)
            return refusal("attach");
        probe->links.items[probe->links.count++] = link;
    }
    return NULL;
}

static struct error *set_up(struct argument_probe *probe,
                            const struct argument_probe_options *options)
{
    if (options->abi == ABI_UNKNOWN || abi_is_32_bit(options->abi))
        return error_new(ERROR_UNSUPPORTED, "the BPF program is for arm64 and x86-64 kernels");
    probe->abi = options->abi;
    libbpf_set_print(NULL);
    probe->object = bpf_object__open_mem(program_bytes, sizeof(program_bytes), NULL);
    if (!probe->object || bpf_object__load(probe->object) != 0)
        return refusal("load");
    TRY(set_plans(probe, options->written_data_bytes));
    TRY(set_tasks(probe, &options->tasks));
    TRY(open_buffer(probe, options->buffer_bytes ? options->buffer_bytes : BUFFER_DEFAULT_BYTES));
    return attach(probe);
}

struct error *argument_probe_new(const struct argument_probe_options *options,
                                 struct argument_probe **out)
{
    struct argument_probe *probe = calloc(1, sizeof(*probe));
    TRY_ALLOC(probe);
    struct error *error = set_up(probe, options);
    if (error)
        argument_probe_free(probe);
    else
        *out = probe;
    return error;
}

void argument_probe_free(struct argument_probe *probe)
{
    if (!probe)
        return;
    VEC_FOR (link, &probe->links)
        bpf_link__destroy(*link);
    VEC_FREE(&probe->links);
    perf_buffer__free(probe->buffer);
    bpf_object__close(probe->object);
    VEC_FOR (entry, &probe->by_time)
        free(entry->item);
    VEC_FREE(&probe->by_time);
    for (size_t i = 0; i < probe->latest.capacity; i++)
        free(probe->latest.slots[i].pointer);
    table_free(&probe->latest);
    free(probe);
}
