// The relocations of A64, A32 and T32 branches. No others change the path through a module.
#pragma once

#include "machine/elf_symbols.h"

enum branch_field {
    FIELD_NONE, // the relocation is no branch's
    FIELD_A64_26,
    FIELD_A64_19,
    FIELD_A64_14,
    FIELD_A32_24,
    FIELD_T32_24,
    FIELD_UNSUPPORTED,
};

enum {
    BRANCH_BYTES = 4
};

enum branch_field branch_field_of(uint16_t machine, uint32_t relocation_type);

/** How far beyond its symbol the branch at @code, which is not yet relocated, is to go. */
int64_t branch_addend(enum branch_field field, const struct relocation *relocation,
                      const uint8_t *code);

/** Whether a veneer must change the instruction set on the way to a function of this value. */
bool branch_changes_isa(enum branch_field field, uint64_t function);

/** Makes the branch at @code go @distance bytes from itself. False if it cannot reach so far. */
bool branch_aim(enum branch_field field, uint8_t *code, int64_t distance);
