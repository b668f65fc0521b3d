// What one instruction does to the flow of control. Encodings are from the Arm Architecture
// Reference Manuals; "waypoints" are what the trace specifications call P0 instructions.
#pragma once

#include "decoder/range.h"

struct instruction {
    enum exit_kind kind; // EXIT_PLAIN for most
    bool is_conditional;
    uint8_t it_length;   // of a T32 IT instruction: how many after it are conditional
    enum isa target_isa; // of a direct branch
    uint64_t target;
};

/** @waits_are_waypoints: whether the trace unit gives WFI, WFE and their kin an atom. */
struct instruction a64_classify(uint32_t word, uint64_t address, bool waits_are_waypoints);
struct instruction a32_classify(uint32_t word, uint64_t address, bool waits_are_waypoints);

/** A 32-bit instruction has its first halfword in the top of @word; a 16-bit one has 0 there. */
struct instruction t32_classify(uint32_t word, uint64_t address, bool waits_are_waypoints);

/** For the three above. */
static inline bool encoding_is(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

static inline uint64_t sign_extend(uint32_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (value ^ sign) - sign;
}
