// Tracepoint samples, and the format texts with which a 64-bit kernel describes them.
#include "test-data/generator/builder_internal.h"

enum {
    COMM_SIZE = 16,
    DEFAULT_PRIORITY = 120,
    TRACING_PAGE_SIZE = 4096,
    COMMON_FIELDS_SIZE = 8,
};

#define FIELD(declaration, offset, size, is_signed)                                                \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

// clang-format off
static const char common_fields[] =
    FIELD("unsigned short common_type", 0, 2, 0)
    FIELD("unsigned char common_flags", 2, 1, 0)
    FIELD("unsigned char common_preempt_count", 3, 1, 0)
    FIELD("int common_pid", 4, 4, 1);

static const char page_header_fields[] =
    FIELD(" u64 timestamp", 0, 8, 0)
    FIELD(" local_t commit", 8, 8, 1)
    FIELD(" int overwrite", 8, 1, 1)
    FIELD(" char data", 16, 4080, 0);

static const struct tracepoint_format formats[BUILDER_EVENT_LIMIT] = {
    [BUILDER_SYS_ENTER] = {
        "raw_syscalls", "sys_enter", 22,
        FIELD("long id", 8, 8, 1)
        FIELD("unsigned long args[6]", 16, 48, 0),
        "\"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)\", REC->id, REC->args[0], REC->args[1], "
        "REC->args[2], REC->args[3], REC->args[4], REC->args[5]",
    },
    [BUILDER_SYS_EXIT] = {
        "raw_syscalls", "sys_exit", 21,
        FIELD("long id", 8, 8, 1)
        FIELD("long ret", 16, 8, 1),
        "\"NR %ld = %ld\", REC->id, REC->ret",
    },
    [BUILDER_SCHED_SWITCH] = {
        "sched", "sched_switch", 97,
        FIELD("char prev_comm[16]", 8, 16, 0)
        FIELD("pid_t prev_pid", 24, 4, 1)
        FIELD("int prev_prio", 28, 4, 1)
        FIELD("long prev_state", 32, 8, 1)
        FIELD("char next_comm[16]", 40, 16, 0)
        FIELD("pid_t next_pid", 56, 4, 1)
        FIELD("int next_prio", 60, 4, 1),
        "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d "
        "next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, (REC->prev_state & 0xff) ? "
        "__print_flags(REC->prev_state & 0xff, \"|\", { 0x01, \"S\" }, { 0x02, \"D\" }, "
        "{ 0x10, \"X\" }) : \"R\", REC->next_comm, REC->next_pid, REC->next_prio",
    },
    [BUILDER_SCHED_WAKING] = {
        "sched", "sched_waking", 98,
        FIELD("char comm[16]", 8, 16, 0)
        FIELD("pid_t pid", 24, 4, 1),
        "\"comm=%s pid=%d\", REC->comm, REC->pid",
    },
    [BUILDER_KVM_ENTRY] = {
        "kvm", "kvm_entry", 41,
        FIELD("unsigned long vcpu_pc", 8, 8, 0),
        "\"PC: 0x%016lx\", REC->vcpu_pc",
    },
    [BUILDER_KVM_EXIT] = {
        "kvm", "kvm_exit", 42,
        FIELD("int ret", 8, 4, 1)
        FIELD("unsigned int esr_ec", 12, 4, 0)
        FIELD("unsigned long vcpu_pc", 16, 8, 0),
        "\"HSR_EC: 0x%04x, PC: 0x%016lx\", REC->esr_ec, REC->vcpu_pc",
    },
};
// clang-format on

const struct tracepoint_format *builder_tracepoint_format(enum builder_event event)
{
    return &formats[event];
}

static void pack_sized_text(struct packer *body, const char *text)
{
    pack_u64(body, strlen(text));
    pack_bytes(body, text, strlen(text));
}

static void pack_format(struct packer *body, const struct tracepoint_format *format)
{
    char *text;
    if (asprintf(&text, "name: %s\nID: %u\nformat:\n%s\n%s\nprint fmt: %s\n", format->name,
                 format->id, common_fields, format->fields, format->print_format) < 0) {
        body->failed = true;
        return;
    }
    pack_sized_text(body, text);
    free(text);
}

static void pack_system(struct packer *body, enum builder_event first, unsigned count)
{
    pack_string(body, formats[first].system);
    pack_u32(body, count);
    for (unsigned i = 0; i < count; i++)
        pack_format(body, &formats[first + i]);
}

void builder_write_tracing_data(struct capture_builder *builder)
{
    struct packer *body = &builder->body;
    pack_string(body, "\x17\x08\x44tracing0.6");
    pack_u8(body, false);            // not big-endian
    pack_u8(body, sizeof(uint64_t)); // a long
    pack_u32(body, TRACING_PAGE_SIZE);
    pack_string(body, "header_page");
    pack_sized_text(body, page_header_fields);
    pack_string(body, "header_event");
    pack_sized_text(body, "# compressed entry header\n");
    pack_u32(body, 0); // formats of ftrace's own events
    bool guest_events = builder->options.guest_events;
    pack_u32(body, 2 + guest_events); // systems
    pack_system(body, BUILDER_SYS_ENTER, 2);
    pack_system(body, BUILDER_SCHED_SWITCH, 1 + guest_events);
    if (guest_events)
        pack_system(body, BUILDER_KVM_ENTRY, 2);
    pack_u32(body, 0); // kallsyms
    pack_u32(body, 0); // printk formats
    pack_u64(body, 0); // saved command lines
    builder_emit_feature(builder, FEATURE_TRACING_DATA);
}

/** Writes a sample whose payload is the common fields and then @fields, which it frees. */
static void write_sample(struct capture_builder *builder, enum builder_event event,
                         struct builder_origin at, uint64_t ip, struct packer *fields)
{
    struct packer *body = &builder->body;
    pack_u64(body, builder_event_id(builder, event, builder_ring_index(builder, at)));
    pack_u64(body, ip);
    pack_i32(body, at.pid);
    pack_i32(body, at.tid);
    if (builder_sample_type(builder, event) & SAMPLE_TIME)
        pack_u64(body, at.time_ns);
    pack_u64(body, (uint32_t)at.cpu);
    pack_u64(body, 1); // the period

    size_t size = COMMON_FIELDS_SIZE + fields->bytes.count;
    pack_u32(body, (uint32_t)(size + padding_for(sizeof(uint32_t) + size, RECORD_ALIGNMENT)));
    pack_u16(body, formats[event].id);
    pack_u8(body, builder->sample_flags);
    pack_u8(body, 0); // the preemption count
    pack_i32(body, at.tid);
    pack_packer(body, fields);
    pack_align(body, RECORD_ALIGNMENT);
    if (builder->options.cgroups)
        pack_u64(body, builder->sample_cgroup);
    packer_free(fields);
    builder_emit(builder, RECORD_SAMPLE, MISC_MODE_KERNEL);
}

void builder_set_sample_context(struct capture_builder *builder, uint64_t cgroup,
                                uint8_t common_flags)
{
    builder->sample_cgroup = cgroup;
    builder->sample_flags = common_flags;
}

void builder_sys_enter(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                       int64_t number, const uint64_t arguments[SYSCALL_ARGUMENT_COUNT])
{
    struct packer fields = {0};
    pack_u64(&fields, (uint64_t)number);
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        pack_u64(&fields, arguments[i]);
    write_sample(builder, BUILDER_SYS_ENTER, at, ip, &fields);
}

void builder_sys_exit(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                      int64_t number, int64_t result)
{
    struct packer fields = {0};
    pack_u64(&fields, (uint64_t)number);
    pack_u64(&fields, (uint64_t)result);
    write_sample(builder, BUILDER_SYS_EXIT, at, ip, &fields);
}

void builder_sched_switch(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                          const struct task_switch *change)
{
    struct packer fields = {0};
    pack_fixed_string(&fields, change->prev_comm, COMM_SIZE);
    pack_i32(&fields, at.tid);
    pack_i32(&fields, DEFAULT_PRIORITY);
    pack_u64(&fields, change->prev_state);
    pack_fixed_string(&fields, change->next_comm, COMM_SIZE);
    pack_i32(&fields, change->next_tid);
    pack_i32(&fields, DEFAULT_PRIORITY);
    write_sample(builder, BUILDER_SCHED_SWITCH, at, ip, &fields);
}

void builder_sched_waking(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                          int32_t woken_tid)
{
    struct packer fields = {0};
    pack_zeros(&fields, COMM_SIZE); // its name
    pack_i32(&fields, woken_tid);
    write_sample(builder, BUILDER_SCHED_WAKING, at, ip, &fields);
}

void builder_kvm_entry(struct capture_builder *builder, struct builder_origin at, uint64_t ip)
{
    struct packer fields = {0};
    pack_u64(&fields, 0); // the guest's PC
    write_sample(builder, BUILDER_KVM_ENTRY, at, ip, &fields);
}

void builder_kvm_exit(struct capture_builder *builder, struct builder_origin at, uint64_t ip)
{
    struct packer fields = {0};
    pack_u64(&fields, 0); // for an interrupt, which has no exception class
    pack_u64(&fields, 0); // the guest's PC
    write_sample(builder, BUILDER_KVM_EXIT, at, ip, &fields);
}
