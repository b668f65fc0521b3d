// A BPF program that copies what the arguments of system calls point at: file names and socket
// addresses. tracefs still reports the calls; this only adds to them. The one user of libbpf.
//
// Start it before the raw_syscalls events are switched on. It then runs before them at each entry
// and exit, so that a call's copies are there by the time of its events, on the same clock.
#pragma once

#include "live/running_programs.h"

struct argument_probe_options {
    enum syscall_abi abi;       // the kernel's. Calls of 32-bit tasks on a 64-bit one get nothing
    struct running_tasks tasks; // and all that they start; no other's memory is read
    uint64_t buffer_bytes;      // for each CPU
    size_t written_data_bytes;  // how much to copy of what write() is given
};

struct argument_probe;

/** Fails, with the reason, if this build or this kernel cannot do it. */
MUST_CHECK struct error *argument_probe_new(const struct argument_probe_options *options,
                                            struct argument_probe **out);
void argument_probe_free(struct argument_probe *probe);

/** Gives @call what was copied for it up to @time, which must not fall from call to call. */
MUST_CHECK struct error *argument_probe_add_details(struct argument_probe *probe, struct call *call,
                                                    uint64_t time);

/** Drops the copies up to @time, since the calls that they belong to may have been lost. */
void argument_probe_skip_to(struct argument_probe *probe, uint64_t time);

/** How many copies found no room. */
uint64_t argument_probe_lost_count(const struct argument_probe *probe);
