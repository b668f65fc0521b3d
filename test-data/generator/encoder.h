// Writes ETMv4 and ETE instruction trace, one call for each packet. It compresses addresses and
// timestamps as hardware does, but does not check that the packets make sense in their order.
//
// A zeroed encoder is ready. Running out of memory sets `failed`, which stays set, so a caller
// checks once, before it uses `bytes`. The caller may drain `bytes` at any time.
#pragma once

#include "base/vec.h"

enum {
    ENCODER_HISTORY_SIZE = 3,
    ENCODER_MAX_ATOMS = 64,
};

/** Exception types of the A and R profiles. */
enum encoder_exception_type {
    ENCODER_EXCEPTION_CALL = 2, // svc, hvc or smc
    ENCODER_EXCEPTION_TRAP = 3,
    ENCODER_EXCEPTION_INSTRUCTION_FAULT = 11,
    ENCODER_EXCEPTION_DATA_FAULT = 12,
    ENCODER_EXCEPTION_IRQ = 14,
    ENCODER_EXCEPTION_FIQ = 15,
};

struct encoder_address {
    uint64_t value;
    bool thumb; // IS1, for T32; otherwise IS0, for A64 and A32
};

/** IDs are four bytes wide, as TRCIDR2 must say. A zeroed context is non-secure AArch64 EL0. */
struct encoder_context {
    uint8_t el;
    bool aarch32;
    bool secure;
    bool has_context_id;
    bool has_vmid;
    uint32_t context_id;
    uint32_t vmid;
};

struct encoder {
    byte_vec bytes;
    bool failed;
    bool commits_in_cycle_counts; // the caller sets it if TRCIDR0.COMMOPT is 0

    // What a decoder of the bytes so far would know.
    struct encoder_address history[ENCODER_HISTORY_SIZE]; // newest first
    bool in_aarch64;
    bool has_timestamp;
    uint64_t timestamp;
    uint32_t cycle_threshold;
};

void encoder_free(struct encoder *encoder);

/** Any bytes, as for a damaged packet. */
void encoder_raw(struct encoder *encoder, const void *bytes, size_t size);

void encoder_async(struct encoder *encoder);

/** Restarts compression. A @cycle_threshold of 0 says that cycles are not counted. */
void encoder_trace_info(struct encoder *encoder, uint32_t cycle_threshold,
                        uint32_t speculation_depth);

void encoder_trace_on(struct encoder *encoder);
void encoder_overflow(struct encoder *encoder);
void encoder_discard(struct encoder *encoder);
void encoder_ignore(struct encoder *encoder);

void encoder_context(struct encoder *encoder, struct encoder_context context);

/** The shortest of the exact-match, short, 32-bit and 64-bit forms. */
void encoder_address(struct encoder *encoder, struct encoder_address address);

void encoder_address_with_context(struct encoder *encoder, struct encoder_address address,
                                  struct encoder_context context);

/** ETE: the address of a taken branch, in the shortest form. */
void encoder_source_address(struct encoder *encoder, struct encoder_address address);

/** Up to ENCODER_MAX_ATOMS, in as many packets as it takes. Bit 0 is the oldest; 1 is E. */
void encoder_atoms(struct encoder *encoder, uint64_t atoms, unsigned count);

/**
 * The caller writes the preferred return address next. With @at_branch_target that address is also
 * the target of the branch before, and no instruction ran there.
 */
void encoder_exception(struct encoder *encoder, unsigned type, bool at_branch_target);

/** ETMv4 only. */
void encoder_exception_return(struct encoder *encoder);

/** The low bits that changed, or all 64 after a trace info. */
void encoder_timestamp(struct encoder *encoder, uint64_t timestamp);
void encoder_timestamp_with_cycles(struct encoder *encoder, uint64_t timestamp, uint32_t cycles);

/**
 * The shortest of formats 1 to 3. @cycles below the threshold give "count unknown". @commits is
 * ignored without `commits_in_cycle_counts`.
 */
void encoder_cycle_count(struct encoder *encoder, uint32_t cycles, uint32_t commits);

void encoder_commit(struct encoder *encoder, uint32_t count);
void encoder_cancel(struct encoder *encoder, uint32_t count, bool then_mispredict);
void encoder_mispredict(struct encoder *encoder);

/** @instructions ran by an unknown path, and @next follows them. */
void encoder_q(struct encoder *encoder, uint32_t instructions, struct encoder_address next);

/** A Q with no count and no address. The caller writes the address next. */
void encoder_q_uncounted(struct encoder *encoder);

// ETE only.
void encoder_transaction_start(struct encoder *encoder);
void encoder_transaction_commit(struct encoder *encoder);
void encoder_transaction_fail(struct encoder *encoder);
