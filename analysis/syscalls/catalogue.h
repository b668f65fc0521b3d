// One `struct syscall` for each ABI and number, made when it is first met.
#pragma once

#include "analysis/syscalls/call.h"
#include "analysis/syscalls/choice.h"

/** A zeroed one, with its choice, is ready. */
struct syscall_catalogue {
    const name_choice *choice;
    struct table by_number;
    struct arena storage;
};

/** NULL if there is no memory. */
const struct syscall *syscall_catalogue_get(struct syscall_catalogue *catalogue,
                                            enum syscall_abi abi, int64_t number);

void syscall_catalogue_free(struct syscall_catalogue *catalogue);

/** Turns the six @registers of an entry into one value for each parameter. */
void syscall_gather_arguments(const struct syscall *syscall, const uint64_t *registers,
                              uint64_t *arguments);
