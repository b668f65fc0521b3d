#include "analysis/syscalls/interruption.h"

#include "analysis/syscalls/constants.h"

bool interruption_take_entry(struct interruption *interruption, const struct call *call)
{
    bool is_same = interruption->may_restart && interruption->syscall == call->syscall &&
                   memcmp(interruption->arguments, call->arguments, sizeof(call->arguments)) == 0;
    interruption->may_restart = false;
    if (is_same)
        interruption->syscall = NULL;
    return is_same || call->syscall->role == ROLE_RESTARTS;
}

void interruption_take_exit(struct interruption *interruption, const struct call *call)
{
    if (call->syscall->role == ROLE_ENDS_HANDLER) {
        // Its result is what the interrupted call will seem to have returned.
        interruption->may_restart = call->result != -TRACED_EINTR;
    } else if (call->has_entry && call_has_failed(call) &&
               abi_error_is_restart(-(uint64_t)call->result)) {
        interruption->syscall = call->syscall;
        memcpy(interruption->arguments, call->arguments, sizeof(call->arguments));
        interruption->may_restart = true;
    }
}
