#include "auxtrace/perf_sideband.h"

enum {
    MMAP2_FILE_IDENTITY_BYTES = 24,
    BUILD_ID_RESERVED_BYTES = 3
};

bool mmap_record_parse(const struct perf_record *record, struct mmap_record *mmap)
{
    struct cursor body = record->body;
    *mmap = (struct mmap_record){.is_code = !(record->misc & MISC_MMAP_DATA)};
    mmap->pid = cursor_i32(&body);
    mmap->tid = cursor_i32(&body);
    mmap->start = cursor_u64(&body);
    mmap->size = cursor_u64(&body);
    mmap->file_offset = cursor_u64(&body);
    if (record->type == RECORD_MMAP2) {
        struct cursor identity = cursor_split(&body, MMAP2_FILE_IDENTITY_BYTES);
        if (record->misc & MISC_MMAP_BUILD_ID) {
            size_t size = cursor_u8(&identity);
            cursor_skip(&identity, BUILD_ID_RESERVED_BYTES);
            mmap->build_id = build_id_from_bytes(cursor_bytes(&identity, BUILD_ID_MAX_BYTES), size);
        }
        cursor_skip(&body, 2 * sizeof(uint32_t)); // prot, flags
    }
    mmap->name = cursor_string(&body);
    return !body.overrun;
}

bool comm_record_parse(const struct perf_record *record, struct comm_record *comm)
{
    struct cursor body = record->body;
    comm->pid = cursor_i32(&body);
    comm->tid = cursor_i32(&body);
    comm->is_exec = record->misc & MISC_COMM_EXEC;
    comm->name = cursor_string(&body);
    return !body.overrun;
}

bool task_record_parse(const struct perf_record *record, struct task_record *task)
{
    struct cursor body = record->body;
    task->pid = cursor_i32(&body);
    task->parent_pid = cursor_i32(&body);
    task->tid = cursor_i32(&body);
    task->parent_tid = cursor_i32(&body);
    return !body.overrun;
}

bool aux_record_parse(const struct perf_record *record, struct aux_record *aux)
{
    struct cursor body = record->body;
    aux->offset = cursor_u64(&body);
    aux->size = cursor_u64(&body);
    aux->flags = cursor_u64(&body);
    return !body.overrun;
}

bool auxtrace_record_parse(const struct perf_record *record, struct auxtrace_record *auxtrace)
{
    struct cursor body = record->body;
    cursor_u64(&body); // size: the record's payload has it
    auxtrace->offset = cursor_u64(&body);
    cursor_u64(&body); // reference
    cursor_u32(&body); // idx, which is no CPU number when only some CPUs are recorded
    auxtrace->tid = cursor_i32(&body);
    auxtrace->cpu = cursor_i32(&body);
    return !body.overrun;
}

bool build_id_record_parse(uint16_t misc, struct cursor body, struct build_id_record *entry)
{
    cursor_i32(&body); // the machine's PID
    const uint8_t *bytes = cursor_bytes(&body, BUILD_ID_MAX_BYTES);
    size_t size = cursor_u8(&body);
    cursor_skip(&body, BUILD_ID_RESERVED_BYTES);
    *entry = (struct build_id_record){
        .is_kernel = misc_is_kernel(misc),
        .is_guest = misc_is_guest(misc),
        .id = build_id_from_bytes(bytes, misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_MAX_BYTES),
        .name = cursor_string(&body),
    };
    return !body.overrun;
}
