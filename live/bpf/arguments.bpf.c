// The BPF side of argument_probe.h. It needs Linux 5.5, and none of the kernel's own types.
#include "live/bpf/arguments.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/** Any other result would hide the event from every perf session on the machine. */
#define KEEP_EVENT 1

#define MAP(name, map_type, count, value_type)                                                     \
    struct {                                                                                       \
        __uint(type, map_type);                                                                    \
        __uint(max_entries, count);                                                                \
        __uint(key_size, sizeof(__u32));                                                           \
        __uint(value_size, sizeof(value_type));                                                    \
    } name SEC(".maps") // NOLINT(bugprone-macro-parentheses): it is the name of what is declared

struct entry_event {
    __u64 common_fields;
    __u64 number;
    __u64 arguments[PROBE_ARGUMENTS];
};

struct new_task_event {
    __u64 common_fields;
    __u32 pid;
};

struct call {
    __u64 number;
    __u64 arguments[PROBE_ARGUMENTS];
};

struct message {
    struct probe_copy copy;
    char bytes[PROBE_LONGEST_COPY];
};

MAP(settings, BPF_MAP_TYPE_ARRAY, 1, struct probe_settings);
MAP(plans, BPF_MAP_TYPE_ARRAY, PROBE_CALL_LIMIT, struct probe_plan);
MAP(pids, BPF_MAP_TYPE_ARRAY, PROBE_PID_BLOCKS, struct probe_pid_block);
MAP(cgroup, BPF_MAP_TYPE_CGROUP_ARRAY, 1, __u32);
MAP(unread_calls, BPF_MAP_TYPE_LRU_HASH, 4096, struct call); // by TID
MAP(scratch, BPF_MAP_TYPE_PERCPU_ARRAY, 1, struct message);
MAP(copies, BPF_MAP_TYPE_PERF_EVENT_ARRAY, 0, __u32);

int etmscope_enter(struct entry_event *event);
int etmscope_exit(void *event);
int etmscope_fork(struct new_task_event *event);

static __always_inline __u8 *mark_of(__u32 pid)
{
    __u32 key = pid / PROBE_PIDS_IN_BLOCK;
    struct probe_pid_block *block = bpf_map_lookup_elem(&pids, &key);
    return block ? &block->is_followed[pid % PROBE_PIDS_IN_BLOCK] : NULL;
}

static __always_inline __u32 current_pid(void)
{
    return (__u32)(bpf_get_current_pid_tgid() >> 32);
}

static __always_inline int is_followed(void)
{
    __u32 first = 0;
    const struct probe_settings *wanted = bpf_map_lookup_elem(&settings, &first);
    if (!wanted || (wanted->has_cgroup && bpf_current_task_under_cgroup(&cgroup, 0) != 1))
        return 0;
    if (wanted->follows_all)
        return current_pid() != wanted->own_pid;
    const __u8 *mark = mark_of(current_pid());
    return mark && *mark;
}

/** Returns the size of the copy, or a negative error. */
static __always_inline long read_argument(char *bytes, const struct probe_plan *plan,
                                          const struct call *call, int index)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the traced task
    const void *pointer = (const void *)call->arguments[index];
    if (plan->is_string[index])
        return bpf_probe_read_user_str(bytes, PROBE_LONGEST_COPY, pointer);
    __u64 size = index + 1 < PROBE_ARGUMENTS ? (__u32)call->arguments[index + 1] : 0;
    if (size > plan->most_bytes[index])
        size = plan->most_bytes[index];
    barrier_var(size); // so that the verifier sees the bound on the very register that is used
    if (size > PROBE_LONGEST_COPY)
        size = PROBE_LONGEST_COPY;
    return bpf_probe_read_user(bytes, (__u32)size, pointer) < 0 ? -1 : (long)size;
}

/** Returns whether all could be read. */
static __always_inline int send_copies(void *context, const struct probe_plan *plan,
                                       const struct call *call)
{
    __u32 first = 0;
    struct message *message = bpf_map_lookup_elem(&scratch, &first);
    int has_read_all = 1;
#pragma unroll
    for (int i = 0; i < PROBE_ARGUMENTS; i++) {
        if (!message || !plan->most_bytes[i] || !call->arguments[i])
            continue;
        __u64 size = (__u64)read_argument(message->bytes, plan, call, i);
        barrier_var(size);
        if (size > PROBE_LONGEST_COPY) {
            has_read_all = 0;
            continue;
        }
        message->copy = (struct probe_copy){
            .pointer = call->arguments[i],
            .tid = (__u32)bpf_get_current_pid_tgid(),
            .number = (__u16)call->number,
            .index = (__u16)i,
            .size = (__u32)size,
        };
        bpf_perf_event_output(context, &copies, BPF_F_CURRENT_CPU, message,
                              sizeof(message->copy) + size);
    }
    return has_read_all;
}

SEC("tracepoint/raw_syscalls/sys_enter")
int etmscope_enter(struct entry_event *event)
{
    __u32 number = (__u32)event->number;
    const struct probe_plan *plan = bpf_map_lookup_elem(&plans, &number);
    if (!plan || !is_followed())
        return KEEP_EVENT;
    struct call call = {.number = number};
#pragma unroll
    for (int i = 0; i < PROBE_ARGUMENTS; i++)
        call.arguments[i] = event->arguments[i];
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    if (!send_copies(event, plan, &call) && !plan->replaces_memory)
        bpf_map_update_elem(&unread_calls, &tid, &call, BPF_ANY);
    return KEEP_EVENT;
}

/** BPF cannot fault a page in, as a string constant's often needs. By the exit the call has. */
SEC("tracepoint/raw_syscalls/sys_exit")
int etmscope_exit(void *event)
{
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    const struct call *call = bpf_map_lookup_elem(&unread_calls, &tid);
    if (!call)
        return KEEP_EVENT;
    __u32 number = (__u32)call->number;
    const struct probe_plan *plan = bpf_map_lookup_elem(&plans, &number);
    if (plan && is_followed())
        send_copies(event, plan, call);
    bpf_map_delete_elem(&unread_calls, &tid);
    return KEEP_EVENT;
}

/** This also clears the mark of a PID that is used again. */
SEC("tracepoint/task/task_newtask")
int etmscope_fork(struct new_task_event *event)
{
    const __u8 *parent = mark_of(current_pid());
    __u8 *child = mark_of(event->pid);
    if (parent && child)
        *child = *parent;
    return KEEP_EVENT;
}

/** The kernel lets only a program with a GPL-compatible licence read a task's memory. */
char licence[] SEC("license") = "Dual MIT/GPL";
