// What the BPF program and argument_probe.c share.
#pragma once

#include <linux/types.h>

enum {
    PROBE_ARGUMENTS = 6,
    PROBE_CALL_LIMIT = 512, // calls with higher numbers are not looked at
    PROBE_LONGEST_COPY = 4096,
    PROBE_LONGEST_ADDRESS = 128,
    PROBE_PIDS_IN_BLOCK = 1024,
    PROBE_PID_BLOCKS = 4096, // Linux has at most 4 Mi PIDs
};

/** What to copy for one call. */
struct probe_plan {
    __u8 replaces_memory; // so the same address holds something else at the exit
    __u8 is_string[PROBE_ARGUMENTS];
    __u16
        most_bytes[PROBE_ARGUMENTS]; // 0: nothing. But for a string, the next argument is the size
};

struct probe_settings {
    __u32 follows_all; // but `own_pid`
    __u32 own_pid;
    __u32 has_cgroup;
};

struct probe_pid_block {
    __u8 is_followed[PROBE_PIDS_IN_BLOCK];
};

/** What one argument pointed at. Its bytes follow. */
struct probe_copy {
    __u64 pointer;
    __u32 tid;
    __u16 number; // of the call
    __u16 index;
    __u32 size;
    __u32 unused;
};
