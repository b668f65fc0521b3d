// Tells a KVM guest's code from the host's, where the host kernel runs at EL2.
//
// EL1 is then always a guest's, but EL0 may be either's, and the trace does not say which. A thread
// goes back into its guest at the level at which it left. So EL0 is the guest's after EL1, and
// stays so until the thread has left from EL1. A job knows nothing of what came before it; until it
// sees a thread at EL1, it gives EL0 to the guest if the thread's name is that of a virtual CPU.
#pragma once

#include "machine/machine.h"

/** A zeroed one has seen nothing. */
struct guests {
    int32_t running_tid; // if `is_running`
    bool is_running;
    struct table last_levels; // in the guest, + 1, by TID
};

/** Takes each context in turn. @may_be_vcpu decides for EL0 where the job's trace does not. */
bool guests_take_context(struct guests *guests, int32_t tid, int exception_level, bool may_be_vcpu);

/** Forgets everything. */
void guests_free(struct guests *guests);
