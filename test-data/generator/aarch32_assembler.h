// Encodes the few A32 and T32 instructions that trace tests need. As for A64, the registers are
// fixed, and the only operand is a direct branch's target.
#pragma once

#include "base/common.h"

enum aarch32_target {
    TARGET_NONE,
    TARGET_A32,
    TARGET_A32_TO_T32,
    TARGET_T32_CONDITIONAL,
    TARGET_T32_NARROW,
    TARGET_T32_COMPARE,
    TARGET_T32_WIDE,
    TARGET_T32_TO_A32,
    TARGET_LOOP_END,
    TARGET_LOOP_EXIT,
};

struct aarch32_mnemonic {
    const char *name;
    uint32_t opcode; // of a wide T32 instruction, with the first halfword high
    enum aarch32_target target;
};

/** NULL if @name is not known. */
const struct aarch32_mnemonic *aarch32_find(const char *name, bool is_t32);

/** Encodes the instruction at @address. False if @target is out of its reach. */
MUST_CHECK bool aarch32_encode(const struct aarch32_mnemonic *mnemonic, uint64_t address,
                               uint64_t target, uint32_t *opcode);
