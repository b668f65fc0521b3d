#include "analysis/syscalls/abi.h"

#include <elf.h>
#include <fnmatch.h>

enum {
    FIRST_LATER_CALL = 451,
    ERESTARTSYS = 512,
    ERESTARTNOINTR = 513,
    ERESTARTNOHAND = 514,
    ENOIOCTLCMD = 515,
    ERESTART_RESTARTBLOCK = 516,
    ENOTSUPP = 524,
};

static const struct call_numbers {
    const char *name;
    int32_t numbers[ABI_UNKNOWN]; // -1 where it does not exist
} calls[] = {
#include "analysis/syscalls/numbers.inc"
};

/** Newer than the headers behind the table. New calls have one number on all architectures. */
static const char *const later_calls[] = {
    "cachestat",         "fchmodat2",         "map_shadow_stack", "futex_wake",
    "futex_wait",        "futex_requeue",     "statmount",        "listmount",
    "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
    "setxattrat",        "getxattrat",        "listxattrat",      "removexattrat",
    "open_tree_attr",    "file_getattr",      "file_setattr",
};

static const char *const errors[] = {
#include "analysis/syscalls/errors.inc"
    [ERESTARTSYS] = "ERESTARTSYS",
    [ERESTARTNOINTR] = "ERESTARTNOINTR",
    [ERESTARTNOHAND] = "ERESTARTNOHAND",
    [ENOIOCTLCMD] = "ENOIOCTLCMD",
    [ERESTART_RESTARTBLOCK] = "ERESTART_RESTARTBLOCK",
    [ENOTSUPP] = "ENOTSUPP",
};

enum syscall_abi abi_of_arch(const char *arch)
{
    static const struct {
        const char *pattern;
        enum syscall_abi abi;
    } arches[] = {
        {"aarch64", ABI_ARM64}, {"arm64", ABI_ARM64}, {"arm*", ABI_ARM},
        {"x86_64", ABI_X86_64}, {"i?86", ABI_I386},
    };
    for (size_t i = 0; arch && i < ARRAY_SIZE(arches); i++) {
        if (fnmatch(arches[i].pattern, arch, 0) == 0)
            return arches[i].abi;
    }
    return ABI_UNKNOWN;
}

enum syscall_abi abi_twin(enum syscall_abi abi)
{
    static const enum syscall_abi twins[] = {
        [ABI_ARM64] = ABI_ARM,   [ABI_ARM] = ABI_ARM64,       [ABI_X86_64] = ABI_I386,
        [ABI_I386] = ABI_X86_64, [ABI_UNKNOWN] = ABI_UNKNOWN,
    };
    return twins[abi];
}

uint16_t abi_elf_machine(enum syscall_abi abi)
{
    static const uint16_t machines[] = {
        [ABI_ARM64] = EM_AARCH64, [ABI_ARM] = EM_ARM,      [ABI_X86_64] = EM_X86_64,
        [ABI_I386] = EM_386,      [ABI_UNKNOWN] = EM_NONE,
    };
    return machines[abi];
}

enum syscall_abi abi_of_program(enum syscall_abi kernel, uint16_t elf_machine)
{
    if (elf_machine == abi_elf_machine(kernel))
        return kernel;
    bool is_compat = !abi_is_32_bit(kernel) && elf_machine == abi_elf_machine(abi_twin(kernel));
    return is_compat ? abi_twin(kernel) : ABI_UNKNOWN;
}

const char *abi_call_name(enum syscall_abi abi, int64_t number)
{
    if (abi == ABI_UNKNOWN || number < 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        if (calls[i].numbers[abi] == number)
            return calls[i].name;
    }
    uint64_t later = (uint64_t)number - FIRST_LATER_CALL;
    return later < ARRAY_SIZE(later_calls) ? later_calls[later] : NULL;
}

const char *abi_call_name_at(size_t index)
{
    if (index < ARRAY_SIZE(calls))
        return calls[index].name;
    index -= ARRAY_SIZE(calls);
    return index < ARRAY_SIZE(later_calls) ? later_calls[index] : NULL;
}

const char *abi_error_name(uint64_t error)
{
    return error < ARRAY_SIZE(errors) ? errors[error] : NULL;
}

bool abi_error_is_restart(uint64_t error)
{
    return error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK && error != ENOIOCTLCMD;
}
