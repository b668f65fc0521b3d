// The records about threads and maps.
#include "test-data/generator/builder_internal.h"

#include <sys/mman.h>

enum {
    HOST_PID = -1,
    KSYMBOL_TYPE_BPF = 1,
    BUILD_ID_NAME_OFFSET = 36,
    BUILD_ID_NAME_ALIGNMENT = 64,
    MMAP2_FILE_IDENTITY_SIZE = 24, // device and inode, or a build ID
};

static void emit_side_band(struct capture_builder *builder, uint32_t type, uint16_t misc,
                           struct builder_origin at)
{
    builder_emit_with_trailer(builder, type, misc, BUILDER_DUMMY, at);
}

static void write_comm(struct capture_builder *builder, struct builder_origin at, const char *comm,
                       uint16_t misc)
{
    pack_i32(&builder->body, at.pid);
    pack_i32(&builder->body, at.tid);
    pack_padded_string(&builder->body, comm, RECORD_ALIGNMENT);
    emit_side_band(builder, RECORD_COMM, misc, at);
}

void builder_comm(struct capture_builder *builder, struct builder_origin at, const char *comm)
{
    write_comm(builder, at, comm, 0);
}

void builder_exec(struct capture_builder *builder, struct builder_origin at, const char *comm)
{
    write_comm(builder, at, comm, MISC_COMM_EXEC);
}

static void pack_task(struct packer *body, struct builder_origin at, int32_t parent_pid,
                      int32_t parent_tid)
{
    pack_i32(body, at.pid);
    pack_i32(body, parent_pid);
    pack_i32(body, at.tid);
    pack_i32(body, parent_tid);
    pack_u64(body, at.time_ns);
}

void builder_fork(struct capture_builder *builder, struct builder_origin at, int32_t parent_pid,
                  int32_t parent_tid)
{
    pack_task(&builder->body, at, parent_pid, parent_tid);
    // The parent is the task that runs when the kernel writes this record.
    struct builder_origin parent = {parent_pid, parent_tid, at.cpu, at.time_ns};
    emit_side_band(builder, RECORD_FORK, at.time_ns ? 0 : MISC_FORK_MADE_UP, parent);
}

void builder_exit(struct capture_builder *builder, struct builder_origin at, int32_t parent_pid)
{
    pack_task(&builder->body, at, parent_pid, parent_pid);
    emit_side_band(builder, RECORD_EXIT, 0, at);
}

/** Adds an entry to the BUILD_ID feature, unless it has that entry. */
static void note_build_id(struct capture_builder *builder, const char *path,
                          const struct build_id *id, uint16_t mode)
{
    if (!id->size)
        return;
    size_t name_size = strlen(path) + 1;
    name_size += padding_for(name_size, BUILD_ID_NAME_ALIGNMENT);
    struct packer entry = {0};
    pack_u32(&entry, RECORD_BUILD_ID);
    pack_u16(&entry, mode | MISC_BUILD_ID_SIZE);
    pack_u16(&entry, (uint16_t)(BUILD_ID_NAME_OFFSET + name_size));
    pack_i32(&entry, HOST_PID);
    pack_bytes(&entry, id->bytes, sizeof(id->bytes));
    pack_u32(&entry, id->size);
    pack_fixed_string(&entry, path, name_size);

    const byte_vec *known = &builder->build_ids.bytes;
    if (entry.failed || !known->count ||
        !memmem(known->items, known->count, entry.bytes.items, entry.bytes.count))
        pack_packer(&builder->build_ids, &entry);
    packer_free(&entry);
}

static void pack_map_place(struct packer *body, struct builder_origin at,
                           const struct mapped_file *file)
{
    pack_i32(body, at.pid);
    pack_i32(body, at.tid);
    pack_u64(body, file->start);
    pack_u64(body, file->size);
    pack_u64(body, file->offset);
}

static void write_mmap(struct capture_builder *builder, struct builder_origin at,
                       const struct mapped_file *file, uint16_t mode)
{
    pack_map_place(&builder->body, at, file);
    pack_padded_string(&builder->body, file->path, RECORD_ALIGNMENT);
    emit_side_band(builder, RECORD_MMAP, mode, at);
}

static void write_mmap2(struct capture_builder *builder, struct builder_origin at,
                        const struct mapped_file *file, uint16_t misc)
{
    struct packer *body = &builder->body;
    pack_map_place(body, at, file);
    if (builder->options.buildid_mmap && file->build_id.size) {
        misc |= MISC_MMAP_BUILD_ID;
        pack_u32(body, file->build_id.size);
        pack_bytes(body, file->build_id.bytes, sizeof(file->build_id.bytes));
    } else {
        pack_zeros(body, MMAP2_FILE_IDENTITY_SIZE);
    }
    pack_u32(body, PROT_READ | PROT_EXEC);
    pack_u32(body, MAP_PRIVATE);
    pack_padded_string(body, file->path, RECORD_ALIGNMENT);
    emit_side_band(builder, RECORD_MMAP2, misc, at);
}

void builder_mmap(struct capture_builder *builder, struct builder_origin at,
                  const struct mapped_file *file)
{
    write_mmap(builder, at, file, MISC_MODE_USER);
    note_build_id(builder, file->path, &file->build_id, MISC_MODE_USER);
}

void builder_mmap2(struct capture_builder *builder, struct builder_origin at,
                   const struct mapped_file *file)
{
    write_mmap2(builder, at, file, MISC_MODE_USER);
    note_build_id(builder, file->path, &file->build_id, MISC_MODE_USER);
}

void builder_kernel_map(struct capture_builder *builder, uint64_t text, uint64_t size,
                        const struct build_id *build_id)
{
    struct builder_origin at = {.pid = HOST_PID};
    // In place of a file offset, perf gives the address of the symbol that ends the name.
    struct mapped_file file = {"[kernel.kallsyms]_text", text, size, text, *build_id};
    if (builder->options.buildid_mmap)
        write_mmap2(builder, at, &file, MISC_MODE_KERNEL);
    else
        write_mmap(builder, at, &file, MISC_MODE_KERNEL);
    note_build_id(builder, "[kernel.kallsyms]", build_id, MISC_MODE_KERNEL);
}

void builder_kernel_mmap(struct capture_builder *builder, const struct mapped_file *file)
{
    write_mmap(builder, (struct builder_origin){.pid = HOST_PID}, file, MISC_MODE_KERNEL);
    note_build_id(builder, file->path, &file->build_id, MISC_MODE_KERNEL);
}

void builder_ksymbol(struct capture_builder *builder, struct builder_origin at,
                     const struct mapped_file *file, bool is_gone)
{
    pack_u64(&builder->body, file->start);
    pack_u32(&builder->body, (uint32_t)file->size);
    pack_u16(&builder->body, KSYMBOL_TYPE_BPF);
    pack_u16(&builder->body, is_gone);
    pack_padded_string(&builder->body, file->path, RECORD_ALIGNMENT);
    emit_side_band(builder, RECORD_KSYMBOL, 0, at);
}

void builder_switch(struct capture_builder *builder, struct builder_origin at, bool out)
{
    emit_side_band(builder, RECORD_SWITCH, out ? MISC_SWITCH_OUT : 0, at);
}

void builder_switch_cpu_wide(struct capture_builder *builder, struct builder_origin at, bool out,
                             int32_t other_pid, int32_t other_tid)
{
    pack_i32(&builder->body, other_pid);
    pack_i32(&builder->body, other_tid);
    emit_side_band(builder, RECORD_SWITCH_CPU_WIDE, out ? MISC_SWITCH_OUT : 0, at);
}

void builder_lost(struct capture_builder *builder, struct builder_origin at, uint64_t count)
{
    size_t ring_index = builder_ring_index(builder, at);
    pack_u64(&builder->body, builder_event_id(builder, BUILDER_DUMMY, ring_index));
    pack_u64(&builder->body, count);
    emit_side_band(builder, RECORD_LOST, 0, at);
}

void builder_cgroup(struct capture_builder *builder, struct builder_origin at, uint64_t id,
                    const char *path)
{
    pack_u64(&builder->body, id);
    pack_padded_string(&builder->body, path, RECORD_ALIGNMENT);
    builder_emit_with_trailer(builder, RECORD_CGROUP, 0, BUILDER_DUMMY, at);
}
