#include "analysis/syscalls/process_abi.h"

/** A program that cannot be read is taken to be like the one before it, or like the kernel. */
static void take_program(struct process_abi *process, enum syscall_abi kernel, uint16_t elf_machine)
{
    enum syscall_abi found = abi_of_program(kernel, elf_machine);
    if (found != ABI_UNKNOWN)
        process->abi = found;
    else if (process->abi == ABI_UNKNOWN)
        process->abi = kernel;
    process->was_sought = true;
}

void process_abi_seek(struct process_abi *process, enum syscall_abi kernel,
                      const struct program_source *programs, const struct event *event)
{
    take_program(process, kernel,
                 programs->elf_machine(programs->context, &event->task, event->time, NULL));
}

/** On x86, an exec exits with the number of execve in the new program's ABI. */
static bool is_execve_in(enum syscall_abi abi, int64_t number)
{
    const char *name = abi_call_name(abi, number);
    return name && strcmp(name, "execve") == 0;
}

bool exec_may_exit_as(enum syscall_abi abi, int64_t number)
{
    return is_execve_in(abi, number) || is_execve_in(abi_twin(abi), number);
}

void process_abi_take_exec(struct process_abi *process, enum syscall_abi kernel,
                           const struct program_source *programs, const struct event *event,
                           const struct call *call, int64_t exit_number)
{
    enum syscall_abi twin = abi_twin(call->syscall->abi);
    if (exit_number != call->syscall->number && is_execve_in(twin, exit_number)) {
        process->abi = twin;
        return;
    }
    const char *path = call_argument_type(call, 0) == ARG_PATH ? call_detail(call, 0) : NULL;
    take_program(process, kernel,
                 programs->elf_machine(programs->context, &event->task, event->time, path));
}
