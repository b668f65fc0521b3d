#include "analysis/syscalls/catalogue.h"

#include <inttypes.h>
#include <stdio.h>

COLD static const struct syscall *add(struct syscall_catalogue *catalogue, enum syscall_abi abi,
                                      int64_t number)
{
    const char *name = abi_call_name(abi, number);
    if (!name) {
        char numbered[32];
        snprintf(numbered, sizeof(numbered), "syscall_%" PRId64, number);
        name = arena_copy(&catalogue->storage, numbered, strlen(numbered));
    }
    struct syscall *syscall = name ? arena_alloc(&catalogue->storage, sizeof(*syscall)) : NULL;
    if (!syscall)
        return NULL;
    const struct signature *signature = signature_find(abi, name);
    *syscall = (struct syscall){
        .abi = abi,
        .number = number,
        .name = name,
        .signature = signature,
        .role = signature ? signature->role : ROLE_PLAIN,
        .is_selected = name_choice_takes(catalogue->choice, name),
    };
    return table_put(&catalogue->by_number, (uint64_t)number, abi, syscall) ? syscall : NULL;
}

const struct syscall *syscall_catalogue_get(struct syscall_catalogue *catalogue,
                                            enum syscall_abi abi, int64_t number)
{
    const struct syscall *known = table_get(&catalogue->by_number, (uint64_t)number, abi);
    return known ? known : add(catalogue, abi, number);
}

void syscall_catalogue_free(struct syscall_catalogue *catalogue)
{
    table_free(&catalogue->by_number);
    arena_free(&catalogue->storage);
}

void syscall_gather_arguments(const struct syscall *syscall, const uint64_t *registers,
                              uint64_t *arguments)
{
    if (likely(!abi_is_32_bit(syscall->abi))) {
        memcpy(arguments, registers, SYSCALL_ARGUMENTS * sizeof(*arguments));
        return;
    }
    size_t next = 0;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        bool is_pair = syscall->signature && syscall->signature->parameters[i].type == ARG_OFFSET;
        if (is_pair && syscall->abi == ABI_ARM)
            next += next % 2; // a pair starts in an even register
        arguments[i] = next < SYSCALL_ARGUMENTS ? (uint32_t)registers[next++] : 0;
        if (is_pair && next < SYSCALL_ARGUMENTS)
            arguments[i] |= registers[next++] << 32;
    }
}
