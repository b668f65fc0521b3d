// A range: instructions that ran one after another, and how they ended.
#pragma once

#include "base/common.h"

enum isa {
    ISA_A64,
    ISA_A32,
    ISA_T32
};

/** What a range's last instruction is. */
enum exit_kind {
    EXIT_PLAIN,    // no branch: an exception came next, or the map ended
    EXIT_WAYPOINT, // traced like a branch, but goes straight on: ISB, WFI, TSTART
    EXIT_JUMP,
    EXIT_CALL,
    EXIT_INDIRECT_JUMP,
    EXIT_INDIRECT_CALL,
    EXIT_RETURN,
    EXIT_EXCEPTION_RETURN,
};

enum range_flag {
    RANGE_TAKEN = 1 << 0, // it ends in a branch that was taken
    RANGE_CONDITIONAL = 1 << 1,
    RANGE_ENDS_NARROW = 1 << 2, // the last instruction has two bytes
    RANGE_ISA_SHIFT = 3,
};

enum {
    RANGE_MAX_INSTRUCTIONS = UINT16_MAX
}; // a longer run is several ranges

/** Sixteen bytes, because a MiB of trace is a million of these. A branch's target is the start of
 * whatever comes next. */
struct range {
    uint64_t start;
    uint32_t size;
    uint16_t instructions;
    uint8_t exit;
    uint8_t flags;
};

static inline bool exit_is_branch(enum exit_kind exit)
{
    return exit >= EXIT_JUMP;
}

static inline bool exit_is_indirect(enum exit_kind exit)
{
    return exit >= EXIT_INDIRECT_JUMP;
}

static inline bool exit_is_call(enum exit_kind exit)
{
    return exit == EXIT_CALL || exit == EXIT_INDIRECT_CALL;
}

static inline bool range_is_taken(const struct range *range)
{
    return range->flags & RANGE_TAKEN;
}

static inline enum isa range_isa(const struct range *range)
{
    return (enum isa)(range->flags >> RANGE_ISA_SHIFT);
}

static inline uint64_t range_end(const struct range *range)
{
    return range->start + range->size;
}

static inline uint64_t range_last_address(const struct range *range)
{
    return range_end(range) - (range->flags & RANGE_ENDS_NARROW ? 2 : 4);
}

/** @code is the instruction's first bytes, of which only T32 needs any. */
static inline unsigned instruction_size(enum isa isa, const uint8_t *code)
{
    return isa == ISA_T32 && code[1] < 0xe8 ? 2 : 4;
}

/** The address of instruction @index of @range, whose bytes are at @code. */
static inline uint64_t range_address_of(const struct range *range, const uint8_t *code,
                                        uint32_t index)
{
    if (range_isa(range) != ISA_T32)
        return range->start + (uint64_t)index * 4;
    uint32_t offset = 0;
    while (index-- > 0)
        offset += instruction_size(ISA_T32, code + offset);
    return range->start + offset;
}
