// The bodies of the records that describe the traced machine. Each parser returns false for a
// record that is too short. Strings are borrowed from the record.
#pragma once

#include "auxtrace/perf_record.h"
#include "base/build_id.h"

struct mmap_record {
    int32_t pid; // -1 for the kernel
    int32_t tid;
    uint64_t start;
    uint64_t size;
    uint64_t file_offset; // for the kernel: the address of the symbol that ends the name
    bool is_code;
    struct build_id build_id;
    const char *name;
};

struct comm_record {
    int32_t pid;
    int32_t tid;
    bool is_exec;
    const char *name;
};

/** FORK and EXIT. */
struct task_record {
    int32_t pid;
    int32_t parent_pid;
    int32_t tid;
    int32_t parent_tid;
};

struct aux_record {
    uint64_t offset;
    uint64_t size;
    uint64_t flags;
};

struct auxtrace_record {
    uint64_t offset; // in the ring, counting every byte that it ever held
    int32_t tid;
    int32_t cpu; // -1 in per-thread mode
};

/** An entry of the build ID feature, or a BUILD_ID record. */
struct build_id_record {
    bool is_kernel;
    bool is_guest;
    struct build_id id;
    const char *name;
};

bool mmap_record_parse(const struct perf_record *record, struct mmap_record *mmap);
bool comm_record_parse(const struct perf_record *record, struct comm_record *comm);
bool task_record_parse(const struct perf_record *record, struct task_record *task);
bool aux_record_parse(const struct perf_record *record, struct aux_record *aux);
bool auxtrace_record_parse(const struct perf_record *record, struct auxtrace_record *auxtrace);
bool build_id_record_parse(uint16_t misc, struct cursor body, struct build_id_record *entry);

static inline bool misc_is_kernel(uint16_t misc)
{
    return (misc & MISC_MODE_MASK) == MISC_MODE_KERNEL;
}

static inline bool misc_is_guest(uint16_t misc)
{
    unsigned mode = misc & MISC_MODE_MASK;
    return mode == MISC_MODE_GUEST_KERNEL || mode == MISC_MODE_GUEST_USER;
}
