// Builds a cs_etm capture, record by record, as `perf record` and the kernel would have written it.
// The caller supplies the trace bytes and says what happened when.
//
// Only builder_open() and builder_finish() return errors. The builder keeps the first failure of
// any other call, and builder_finish() returns it.
#pragma once

#include "auxtrace/perf_writer.h"
#include "base/build_id.h"
#include "base/trace_unit.h"

/** A TIME_CONV record: ns = zero + counter * mult / 2^shift. There is none if `mult` is 0. */
struct clock_conversion {
    uint64_t shift;
    uint64_t mult;
    uint64_t zero;
};

/** How the recording was made. What it points at is borrowed until builder_free(). */
struct builder_options {
    enum perf_form form;
    const char *command; // for the CMDLINE feature, with blanks between its words
    const char *arch;    // NULL: aarch64

    // One for each CPU that AUXTRACE_INFO describes. A unit without `has_trace_id` is marked
    // unused, and one with `virtual_counter` gets a timestamp source of 1.
    const struct trace_unit *units;
    size_t unit_count;
    unsigned info_version; // 0, 1 or 2. Version 2 has legacy IDs, which builder_hw_id() overrides
    unsigned info_extra_words; // unknown words at the end of each CPU's block

    const int32_t *tids; // the threads of a --per-thread recording; none for a per-CPU one
    size_t tid_count;

    struct clock_conversion clock;
    bool untimed;      // records have no TIME
    bool kernel;       // the kernel is traced too
    bool snapshot;     // -S
    bool switches;     // there are switch records, so side-band records name their CPU
    bool tracepoints;  // raw_syscalls:sys_enter, sys_exit and sched:sched_switch are recorded
    bool guest_events; // those, and sched:sched_waking, kvm:kvm_entry and kvm_exit
    bool cgroups;      // tracepoint samples name a cgroup
    bool buildid_mmap; // build IDs go in MMAP2 records, not in the BUILD_ID feature
};

/** The task, CPU and time in a record's trailer. Time 0 marks a record that perf made up. */
struct builder_origin {
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint64_t time_ns;
};

struct mapped_file {
    const char *path;
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    struct build_id build_id; // may be empty
};

/** The ID registers of a Neoverse N1's ETMv4, or of a Cortex-A710's ETE, with no option on. */
static inline struct trace_settings builder_typical_settings(bool is_ete)
{
    return (struct trace_settings){
        .protocol = is_ete ? PROTOCOL_ETE : PROTOCOL_ETMV4,
        .idr0 = 0x28000ea1,
        .idr1 = is_ete ? 0x4100fff0 : 0x4100f421,
        .idr2 = 0x20001088,
        .devarch = is_ete ? 0x47705a13 : 0,
    };
}

static inline void builder_allow_q_elements(struct trace_settings *settings)
{
    settings->idr0 |= 3 << 15;   // QSUPP
    settings->config |= 3 << 13; // QE
}

struct capture_builder;

/** Creates @path, and writes the attrs and the records that begin a recording. */
MUST_CHECK struct error *builder_open(const char *path, const struct builder_options *options,
                                      struct capture_builder **out);

/** Ends the last round, writes the features and closes the file. */
MUST_CHECK struct error *builder_finish(struct capture_builder *builder);

void builder_free(struct capture_builder *builder);
DEFINE_AUTO(builder_free, capture_builder)

// Threads and maps. Each record is about the task in @at.

void builder_comm(struct capture_builder *builder, struct builder_origin at, const char *comm);
void builder_exec(struct capture_builder *builder, struct builder_origin at, const char *comm);
void builder_fork(struct capture_builder *builder, struct builder_origin at, int32_t parent_pid,
                  int32_t parent_tid);
void builder_exit(struct capture_builder *builder, struct builder_origin at, int32_t parent_pid);

/** An executable map, as MMAP2. */
void builder_mmap2(struct capture_builder *builder, struct builder_origin at,
                   const struct mapped_file *file);

/** The same in the older MMAP record. */
void builder_mmap(struct capture_builder *builder, struct builder_origin at,
                  const struct mapped_file *file);

/** The kernel's text, where @text is the run-time address of `_text`. */
void builder_kernel_map(struct capture_builder *builder, uint64_t text, uint64_t size,
                        const struct build_id *build_id);

/** An MMAP in kernel mode: a module, or the kernel as simpleperf records it. */
void builder_kernel_mmap(struct capture_builder *builder, const struct mapped_file *file);

/** KSYMBOL: the kernel has made the BPF program that @file describes, or if @is_gone freed it. */
void builder_ksymbol(struct capture_builder *builder, struct builder_origin at,
                     const struct mapped_file *file, bool is_gone);

/** SWITCH: the task leaves its CPU if @out, and otherwise arrives. */
void builder_switch(struct capture_builder *builder, struct builder_origin at, bool out);

/** SWITCH_CPU_WIDE, which also names the next task if @out, and otherwise the previous one. */
void builder_switch_cpu_wide(struct capture_builder *builder, struct builder_origin at, bool out,
                             int32_t other_pid, int32_t other_tid);

void builder_lost(struct capture_builder *builder, struct builder_origin at, uint64_t count);

void builder_cgroup(struct capture_builder *builder, struct builder_origin at, uint64_t id,
                    const char *path);

// Trace. There is one ring for each CPU, or for each thread of a per-thread recording.

void builder_itrace_start(struct capture_builder *builder, struct builder_origin at);

/** HW_ID version 0, whose trace IDs are global. */
void builder_hw_id(struct capture_builder *builder, struct builder_origin at, uint8_t trace_id);

/** HW_ID version 0.1, whose trace IDs are unique only within a sink. */
void builder_hw_id_in_sink(struct capture_builder *builder, struct builder_origin at,
                           uint8_t trace_id, uint32_t sink);

/**
 * Puts @bytes in the ring of @at, and writes their AUX record with @flags (enum aux_flag).
 * They reach the file at the end of the round.
 */
void builder_piece(struct capture_builder *builder, struct builder_origin at, const void *bytes,
                   size_t size, uint64_t flags);

/** Puts bytes in the ring that no AUX record describes, as when that record was lost. */
void builder_ring_bytes(struct capture_builder *builder, struct builder_origin at,
                        const void *bytes, size_t size);

/** An AUX record alone, for one that does not match the ring. */
void builder_aux(struct capture_builder *builder, struct builder_origin at, uint64_t offset,
                 uint64_t size, uint64_t flags);

/** An AUXTRACE record alone, for the ring of @at. */
void builder_auxtrace(struct capture_builder *builder, struct builder_origin at, uint64_t offset,
                      const void *bytes, size_t size);

/** Writes an AUXTRACE record for each ring that has new bytes, then FINISHED_ROUND. */
void builder_end_round(struct capture_builder *builder);

/** Saves the rings without emptying them, so that the round's end saves the same bytes again. */
void builder_save_rings(struct capture_builder *builder);

// Tracepoint samples, which need `tracepoints` in the options. @ip is a kernel address.

enum {
    SYSCALL_ARGUMENT_COUNT = 6
};

struct task_switch {
    const char *prev_comm; // the previous task is that of the record
    uint64_t prev_state;   // 0 runnable, 1 sleeping, 2 waiting, 0x10 dead
    const char *next_comm;
    int32_t next_tid;
};

/** Holds for the samples that follow. */
void builder_set_sample_context(struct capture_builder *builder, uint64_t cgroup,
                                uint8_t common_flags);

void builder_sys_enter(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                       int64_t number, const uint64_t arguments[SYSCALL_ARGUMENT_COUNT]);
void builder_sys_exit(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                      int64_t number, int64_t result);
void builder_sched_switch(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                          const struct task_switch *change);

// These need `guest_events`. The KVM events have arm64's fields.

void builder_sched_waking(struct capture_builder *builder, struct builder_origin at, uint64_t ip,
                          int32_t woken_tid);
void builder_kvm_entry(struct capture_builder *builder, struct builder_origin at, uint64_t ip);
void builder_kvm_exit(struct capture_builder *builder, struct builder_origin at, uint64_t ip);
