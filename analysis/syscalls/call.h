// One system call of one thread, as far as it is known.
#pragma once

#include "analysis/syscalls/signatures.h"
#include "timeline/event.h"

/** What all calls of one number have in common. */
struct syscall {
    enum syscall_abi abi;
    int64_t number;
    const char *name;                  // "syscall_999" for a number that has none
    const struct signature *signature; // may be NULL
    enum call_role role;
    bool is_selected;
};

/** The arguments that a `syscalls:sys_enter_*` format declares. */
struct declared_arguments {
    size_t count;
    const char *names[SYSCALL_ARGUMENTS];
};

struct call {
    const struct syscall *syscall;
    struct task task;
    bool has_entry;
    bool has_exit;
    bool is_restart;      // a signal interrupted it before
    bool is_wanted;       // it passes the selection and the filters
    bool is_announced;    // it was given out while it was still waiting
    bool has_late_detail; // which came after that
    uint64_t entry_time;
    uint64_t exit_time;
    int64_t result;

    uint64_t arguments[SYSCALL_ARGUMENTS];     // by parameter, which is not always by register
    const struct declared_arguments *declared; // may be NULL
    /** What each points at, or a descriptor's name; then a NUL. Empty if it is not known. */
    byte_vec details[SYSCALL_ARGUMENTS];
    byte_vec chain; // recorded with the entry
};

static inline enum argument_type call_argument_type(const struct call *call, size_t index)
{
    const struct signature *signature = call->syscall->signature;
    return signature && index < SYSCALL_ARGUMENTS ? signature->parameters[index].type : ARG_NONE;
}

/** NULL if it is not known. */
static inline const char *call_detail(const struct call *call, size_t index)
{
    return call->details[index].count ? (const char *)call->details[index].items : NULL;
}

/** Keeps @bytes, unless the argument has its detail already. False if there is no memory. */
MUST_CHECK static inline bool call_add_detail(struct call *call, size_t index, const void *bytes,
                                              size_t size)
{
    byte_vec *detail = &call->details[index];
    if (detail->count || !size)
        return true;
    call->has_late_detail = call->is_announced;
    return VEC_RESERVE(detail, size + 1) && byte_vec_append(detail, bytes, size) &&
           VEC_PUSH(detail, 0);
}

static inline bool call_has_failed(const struct call *call)
{
    return call->has_exit && call->result < 0 && call->result >= -LARGEST_ERROR;
}

static inline bool call_has_duration(const struct call *call)
{
    return call->has_entry && call->has_exit;
}

static inline uint64_t call_duration(const struct call *call)
{
    return call->exit_time - call->entry_time;
}
