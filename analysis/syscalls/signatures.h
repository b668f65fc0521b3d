// What the common system calls take and do. Arguments have the names that the kernel gives them.
#pragma once

#include "analysis/syscalls/abi.h"

enum argument_type {
    ARG_NONE,
    ARG_INT,
    ARG_UNSIGNED,
    ARG_LONG,
    ARG_SIZE,
    ARG_OFFSET, // 64 bits wide, so two registers in a 32-bit task
    ARG_HEX,
    ARG_POINTER,
    ARG_FD,
    ARG_DIRFD,
    ARG_MODE,
    ARG_CREATE_MODE, // counts only if the flags before it make a file
    ARG_PROTOCOL,    // of the family in the first argument
    ARG_FCNTL_VALUE, // of the command before it

    // These point at bytes that may have been recorded too.
    ARG_PATH,
    ARG_STRING,
    ARG_SOCKET_ADDRESS, // whose length is the next argument
    ARG_WRITTEN_DATA,

    // These have names for their values: see constants.h.
    ARG_ACCESS_MODE,
    ARG_ADVICE,
    ARG_AT_FLAGS,
    ARG_CLOCK,
    ARG_CLONE_FLAGS,
    ARG_EPOLL_OPERATION,
    ARG_FACCESS_FLAGS,
    ARG_FAMILY,
    ARG_FCNTL_COMMAND,
    ARG_FD_FLAGS,
    ARG_FLOCK_OPERATION,
    ARG_FUTEX_OPERATION,
    ARG_IOCTL_REQUEST,
    ARG_IP_PROTOCOL,
    ARG_MAP_FLAGS,
    ARG_MESSAGE_FLAGS,
    ARG_NEW_FD_FLAGS,
    ARG_OPEN_FLAGS,
    ARG_PROTECTION,
    ARG_RANDOM_FLAGS,
    ARG_REMAP_FLAGS,
    ARG_RENAME_FLAGS,
    ARG_RESOURCE,
    ARG_SHUTDOWN,
    ARG_SIGNAL,
    ARG_SIGNAL_MASKING,
    ARG_SOCKET_LEVEL,
    ARG_SOCKET_TYPE,
    ARG_WAIT_OPTIONS,
    ARG_WHENCE,
    ARG_TYPE_COUNT,
};

/** What a call means for its thread, its descriptors or its result. */
enum call_role {
    ROLE_PLAIN,
    ROLE_GIVES_ADDRESS,
    ROLE_OPENS,
    ROLE_MAKES_SOCKET,
    ROLE_MAKES_OTHER_FD,
    ROLE_DUPLICATES,
    ROLE_FCNTL,
    ROLE_IOCTL,
    ROLE_CLOSES,
    ROLE_CLOSES_RANGE,
    ROLE_EXECS,
    ROLE_EXITS,
    ROLE_RESTARTS,
    ROLE_ENDS_HANDLER,
};

struct parameter {
    const char *name;
    enum argument_type type;
};

struct signature {
    const char *name;
    struct parameter parameters[SYSCALL_ARGUMENTS]; // up to the first ARG_NONE
    enum call_role role;
    unsigned abis; // an abi_set
};

/** NULL for a call that is not in the table. */
const struct signature *signature_find(enum syscall_abi abi, const char *name);

static inline bool argument_is_text(enum argument_type type)
{
    return type == ARG_PATH || type == ARG_STRING;
}
