// Reads what each thread of a program really did, from the logs of
//
//   qemu-aarch64 -singlestep -d 'nochain,exec,tid,trace:guest_user_syscall*' -D FOLDER/%d
//
// The threads may wait for each other only by joining, and the program may take no signals.
#pragma once

#include "base/names.h"
#include "base/vec.h"
#include "test-data/generator/capture_builder.h"
#include "test-data/generator/simulator/program.h"

enum {
    INSTRUCTION_SIZE = 4,
    COMM_SIZE = 16,
};

/** arm64's numbers for the calls that the simulation looks at. */
enum syscall_number {
    SYSCALL_EXIT = 93,
    SYSCALL_EXIT_GROUP = 94,
    SYSCALL_SET_TID_ADDRESS = 96,
    SYSCALL_FUTEX = 98,
    SYSCALL_PRCTL = 167,
    SYSCALL_CLONE = 220,
    SYSCALL_EXECVE = 221,
};

enum block_end {
    BLOCK_NOT_TAKEN,
    BLOCK_DIRECT_BRANCH,
    BLOCK_INDIRECT_BRANCH,
    BLOCK_BARRIER, // isb: traced like a taken branch, though it is none
    BLOCK_SYSCALL,
};

/** Instructions up to and including one that the trace unit reports. */
struct logged_block {
    uint64_t start;
    uint32_t count;
    enum block_end end;
};

struct logged_syscall {
    int64_t number;
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT];
    int64_t result;
    size_t peer;          // the thread that a clone starts or a futex joins; 0 if there is none
    const char *new_comm; // from PR_SET_NAME, or NULL
};

struct logged_function {
    const char *name; // as qemu gives it
    uint64_t address; // the first that ran
    uint64_t instructions;
};

struct logged_thread {
    int64_t qemu_tid;
    bool joined;
    VEC(struct logged_block) blocks;
    VEC(struct logged_syscall) syscalls; // one for each BLOCK_SYSCALL; the last never returns
    VEC(struct logged_function) functions;
};

struct qemu_log {
    VEC(struct logged_thread *) threads; // in order of creation, so the main thread is first
    struct names names;
};

/** Reads the log of process @pid in @folder, and those of its threads. Borrows from @program. */
MUST_CHECK struct error *qemu_log_read(const struct program *program, const char *folder,
                                       int64_t pid, struct qemu_log **out);

void qemu_log_free(struct qemu_log *log);
DEFINE_AUTO(qemu_log_free, qemu_log)
