// Encodes the few A64 instructions that trace tests need. Trace does not show data, so the
// registers are fixed, and the only operand is a direct branch's target.
#pragma once

#include "base/common.h"

struct a64_mnemonic {
    const char *name;
    uint32_t opcode;
    uint8_t offset_bits; // 0 unless it takes a target
    uint8_t offset_shift;
};

/** NULL if @name is not known. */
const struct a64_mnemonic *a64_find(const char *name);

/** @offset is from the instruction to its target, in bytes. False if that is out of reach. */
MUST_CHECK bool a64_encode(const struct a64_mnemonic *mnemonic, int64_t offset, uint32_t *opcode);
