// The arguments and the result of a system call, as text.
#pragma once

#include "analysis/syscalls/call.h"
#include "base/output.h"

enum {
    WRITTEN_DATA_DEFAULT_BYTES = 32
};

struct argument_style {
    size_t string_limit; // in bytes; 0 for whole names, and the default for written data
    bool shows_written_data;
};

/** "dfd: CWD, filename: /etc/passwd, flags: CLOEXEC" */
void syscall_write_arguments(struct output *output, const struct call *call,
                             const struct argument_style *style);

/** "3", "-1 ENOENT (No such file or directory)" or "? ERESTARTSYS (...)", of a call with an exit.
 */
void syscall_write_result(struct output *output, const struct call *call);

/** Any @bytes, with each unprintable one as \xNN, and "..." for those past @limit, unless 0. */
void syscall_write_bytes(struct output *output, struct cursor bytes, size_t limit);
