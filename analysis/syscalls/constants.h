// Names for the values of system-call arguments, without their prefixes: CLOEXEC for O_CLOEXEC.
#pragma once

#include "analysis/syscalls/signatures.h"

/** Values that the code acts on. They are the same in every ABI that has names. */
enum traced_constant {
    TRACED_AT_FDCWD = -100,
    TRACED_EINTR = 4,
    TRACED_O_CREAT = 0x40,
    TRACED_O_CLOEXEC = 0x80000,
    TRACED_O_TMPFILE_BIT = 0x400000,
    TRACED_F_DUPFD = 0,
    TRACED_F_GETFD = 1,
    TRACED_F_SETFD = 2,
    TRACED_F_GETFL = 3,
    TRACED_F_SETFL = 4,
    TRACED_F_DUPFD_CLOEXEC = 1030,
    TRACED_FD_CLOEXEC = 1,
    TRACED_FIONCLEX = 0x5450,
    TRACED_FIOCLEX = 0x5451,
    TRACED_CLOSE_RANGE_CLOEXEC = 4,
    TRACED_FUTEX_WAIT = 0,
    TRACED_FUTEX_WAKE = 1,
    TRACED_AF_LOCAL = 1,
    TRACED_AF_INET = 2,
    TRACED_AF_INET6 = 10,
    TRACED_AF_NETLINK = 16,
    TRACED_AF_VSOCK = 40,
};

/** A table of them ends with a NULL name. */
struct constant {
    const char *name;
    uint32_t value;
    unsigned abis; // an abi_set
};

/** A value is one choice, in the bits of the mask, and any flags. Each table may be NULL. */
struct vocabulary {
    const struct constant *choices;
    const struct constant *flags;
    const char *zero; // what to call 0, if not a choice
    uint32_t choice_mask;
    bool is_hex; // a choice that has no name reads better so
};

const struct vocabulary *vocabulary_of(enum argument_type type);

/** NULL if @value has no name. */
const char *constant_name(const struct constant *table, enum syscall_abi abi, uint32_t value);
