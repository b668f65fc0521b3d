// SAMPLE records, with every field that sample_type can ask for.
#pragma once

#include "auxtrace/perf_attr.h"

enum {
    BRANCH_ENTRY_BYTES = 24, // from, to, flags
    REGS_ABI_HAS_SIMD = 4,
};

/** Call chain entries from here up are no addresses: they say whose addresses follow. */
#define CALLCHAIN_FIRST_MARKER ((uint64_t)-4095)
#define CALLCHAIN_KERNEL ((uint64_t)-128)
#define CALLCHAIN_USER ((uint64_t)-512)
#define CALLCHAIN_GUEST_KERNEL ((uint64_t)-2176)
#define CALLCHAIN_GUEST_USER ((uint64_t)-2560)
#define CALLCHAIN_USER_DEFERRED ((uint64_t)-640) // a cookie follows, and no more

/** Fields that are absent are 0, or -1 for IDs. The cursors borrow the record's bytes. */
struct perf_sample {
    uint64_t id;
    uint64_t ip;
    int32_t pid;
    int32_t tid;
    uint64_t time;
    uint64_t addr;
    uint64_t stream_id;
    int32_t cpu;
    uint64_t period;
    struct cursor read;      // counter values, laid out by the attr's read_format
    struct cursor callchain; // 64-bit words, innermost first
    struct cursor raw;       // a tracepoint's payload, with its padding
    uint64_t branch_hw_index;
    struct cursor branches; // newest first
    struct cursor branch_counters;
    struct cursor regs_user;  // the ABI word, then the registers
    struct cursor stack_user; // all that was reserved
    uint64_t stack_user_used;
    uint64_t weight; // either form
    uint64_t data_src;
    uint64_t transaction;
    struct cursor regs_intr;
    uint64_t phys_addr;
    uint64_t cgroup;
    uint64_t data_page_size;
    uint64_t code_page_size;
    struct cursor aux;
};

/** False if @body is too short for the fields that @attr asks for. */
MUST_CHECK bool perf_sample_parse(struct cursor body, const struct perf_attr *attr,
                                  struct perf_sample *sample);
