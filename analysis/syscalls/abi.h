// The system-call conventions of the traced machine: the names of its calls and of their errors.
// Nothing here depends on the machine that etmscope runs on.
#pragma once

#include "base/common.h"

enum syscall_abi {
    ABI_ARM64,
    ABI_ARM,
    ABI_X86_64,
    ABI_I386,
    ABI_UNKNOWN, // its calls go by number
};

/** Sets of ABIs, for the rows of tables. An empty set means all. */
enum abi_set {
    ON_ARM64 = 1 << ABI_ARM64,
    ON_ARM = 1 << ABI_ARM | ON_ARM64,
    ON_X86_64 = 1 << ABI_X86_64,
    ON_X86 = 1 << ABI_I386 | ON_X86_64,
    ON_64_BITS = ON_ARM64 | ON_X86_64,
};

enum {
    SYSCALL_ARGUMENTS = 6,
    LARGEST_ERROR = 4095, // results from its negative to -1 are errors
};

/** By the kernel's name for itself, as `uname -m` gives it. @arch may be NULL. */
enum syscall_abi abi_of_arch(const char *arch);

/** The e_machine of its programs. */
uint16_t abi_elf_machine(enum syscall_abi abi);

/** The ABI of an ELF file for @elf_machine, if a @kernel can run it. Or else ABI_UNKNOWN. */
enum syscall_abi abi_of_program(enum syscall_abi kernel, uint16_t elf_machine);

/** The other ABI of the same family. */
enum syscall_abi abi_twin(enum syscall_abi abi);

static inline bool abi_is_32_bit(enum syscall_abi abi)
{
    return abi == ABI_ARM || abi == ABI_I386;
}

static inline bool abi_is_in(enum syscall_abi abi, unsigned set)
{
    return !set || bit_is_set(set, abi);
}

/** NULL if there is no such call. */
const char *abi_call_name(enum syscall_abi abi, int64_t number);

/** The name at @index among those of all ABIs; NULL after the last. */
const char *abi_call_name_at(size_t index);

/** "ENOENT" for 2, or NULL. */
const char *abi_error_name(uint64_t error);

/** Whether @error is one of the kernel's own, with which a signal interrupts a call. */
bool abi_error_is_restart(uint64_t error);
