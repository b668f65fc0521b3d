// The settings of one CPU's trace unit: what containers record and decoders need.
// Register names and bits are those of Arm's ETMv4, ETE, ETMv3 and PFT specifications.
#pragma once

#include "base/common.h"

enum trace_protocol {
    PROTOCOL_ETMV4,
    PROTOCOL_ETE,
    PROTOCOL_ETMV3,
    PROTOCOL_PTM,
};

enum core_profile {
    PROFILE_A,
    PROFILE_R,
    PROFILE_V7M,
    PROFILE_V8M,
};

/** Has no padding, so that two can be compared with memcmp(). */
struct trace_settings {
    enum trace_protocol protocol;
    enum core_profile profile;
    uint32_t config; // TRCCONFIGR, or ETMCR
    uint32_t idr0;   // TRCIDR0, or ETMCCER
    uint32_t idr1;   // TRCIDR1, or ETMIDR
    uint32_t idr2;
    uint32_t idr8;    // the greatest speculation depth
    uint32_t devarch; // ETE only
};

enum trcconfigr_bit {
    TRCCONFIGR_BRANCH_BROADCAST = 1 << 3,
    TRCCONFIGR_CYCLE_COUNTS = 1 << 4,
    TRCCONFIGR_CONTEXT_ID = 1 << 6,
    TRCCONFIGR_VMID = 1 << 7,
    TRCCONFIGR_TIMESTAMPS = 1 << 11,
    TRCCONFIGR_RETURN_STACK = 1 << 12,
    TRCCONFIGR_VMID_IS_CONTEXTIDR_EL2 = 1 << 15,
};

enum etmcr_bit {
    ETMCR_CYCLE_COUNTS = 1 << 12,
    ETMCR_CONTEXT_ID_SIZE = 3 << 14,
    ETMCR_TIMESTAMPS = 1 << 28,
    ETMCR_RETURN_STACK = 1 << 29,
};

struct trace_unit {
    struct trace_settings settings;
    int32_t cpu;
    uint32_t sink;        // trace IDs are unique among the units of one sink
    uint8_t trace_id;     // in frames
    bool has_trace_id;    // false for a unit that the recording never used
    bool virtual_counter; // its timestamps are those of the counter behind perf's clock
};

/** ETE is ETMv4's successor, and shares its packets. */
static inline bool settings_are_etmv4(const struct trace_settings *settings)
{
    return settings->protocol == PROTOCOL_ETMV4 || settings->protocol == PROTOCOL_ETE;
}

static inline bool settings_have(const struct trace_settings *settings, uint32_t trcconfigr_bits,
                                 uint32_t etmcr_bits)
{
    return settings->config & (settings_are_etmv4(settings) ? trcconfigr_bits : etmcr_bits);
}

static inline bool settings_have_timestamps(const struct trace_settings *settings)
{
    return settings_have(settings, TRCCONFIGR_TIMESTAMPS, ETMCR_TIMESTAMPS);
}

static inline bool settings_have_return_stack(const struct trace_settings *settings)
{
    return settings_have(settings, TRCCONFIGR_RETURN_STACK, ETMCR_RETURN_STACK);
}

static inline bool settings_have_cycle_counts(const struct trace_settings *settings)
{
    return settings_have(settings, TRCCONFIGR_CYCLE_COUNTS, ETMCR_CYCLE_COUNTS);
}

static inline bool settings_have_context_id(const struct trace_settings *settings)
{
    return settings_have(settings, TRCCONFIGR_CONTEXT_ID, ETMCR_CONTEXT_ID_SIZE);
}

/** A kernel at EL2 writes the thread ID to CONTEXTIDR_EL2, which is traced as the VMID. */
static inline bool settings_have_thread_in_vmid(const struct trace_settings *settings)
{
    return settings_have(settings, TRCCONFIGR_VMID | TRCCONFIGR_VMID_IS_CONTEXTIDR_EL2, 0);
}

static inline const char *trace_protocol_name(enum trace_protocol protocol)
{
    static const char *const names[] = {"ETMv4", "ETE", "ETMv3", "PTM"};
    return names[protocol];
}
