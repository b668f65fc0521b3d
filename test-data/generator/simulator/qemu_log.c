#include "test-data/generator/simulator/qemu_log.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <stdio.h>
#include <string.h>

enum instruction_kind {
    KIND_PLAIN,
    KIND_CONDITIONAL,
    KIND_DIRECT,
    KIND_INDIRECT,
    KIND_BARRIER,
    KIND_SYSCALL,
};

struct reader {
    const struct program *program;
    struct qemu_log *log;
    struct logged_thread *thread;
    struct table function_numbers; // by name, counting from 1

    // How an instruction ended shows only in the line after it, so one is held back.
    bool holding;
    uint64_t held_address;
    const char *held_function;
    uint32_t block_count; // instructions of the open block before the held one
};

static enum instruction_kind classify(uint32_t instruction)
{
    static const struct {
        uint32_t mask, value;
        enum instruction_kind kind;
    } encodings[] = {
        {0xff000000, 0x54000000, KIND_CONDITIONAL}, // b.cond
        {0x7c000000, 0x34000000, KIND_CONDITIONAL}, // cbz, cbnz, tbz, tbnz
        {0x7c000000, 0x14000000, KIND_DIRECT},      // b, bl
        {0xfe000000, 0xd6000000, KIND_INDIRECT},    // br, blr, ret
        {0xfffff0ff, 0xd50330df, KIND_BARRIER},     // isb
        {0xffe0001f, 0xd4000001, KIND_SYSCALL},     // svc
    };
    for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
        if ((instruction & encodings[i].mask) == encodings[i].value)
            return encodings[i].kind;
    return KIND_PLAIN;
}

static enum block_end block_end(enum instruction_kind kind, bool fell_through)
{
    switch (kind) {
    case KIND_CONDITIONAL:
        return fell_through ? BLOCK_NOT_TAKEN : BLOCK_DIRECT_BRANCH;
    case KIND_DIRECT:
        return BLOCK_DIRECT_BRANCH;
    case KIND_INDIRECT:
        return BLOCK_INDIRECT_BRANCH;
    case KIND_BARRIER:
        return BLOCK_BARRIER;
    default:
        return BLOCK_SYSCALL;
    }
}

static struct error *count_in_function(struct reader *reader)
{
    struct logged_thread *thread = reader->thread;
    uint64_t key = (uintptr_t)reader->held_function;
    size_t number = table_get_number(&reader->function_numbers, key, 0);
    if (!number) {
        struct logged_function function = {reader->held_function, reader->held_address, 0};
        TRY_ALLOC(VEC_PUSH(&thread->functions, function));
        number = thread->functions.count;
        TRY_ALLOC(table_put_number(&reader->function_numbers, key, 0, number));
    }
    thread->functions.items[number - 1].instructions++;
    return NULL;
}

/** Adds the held instruction to the thread, now that @next is known to follow it. */
static struct error *retire(struct reader *reader, uint64_t next)
{
    uint64_t address = reader->held_address;
    uint32_t instruction;
    if (!program_instruction(reader->program, address, &instruction))
        return error_new(ERROR_FORMAT, "the log runs code at %#" PRIx64 ", which is outside %s",
                         address, reader->program->path);
    enum instruction_kind kind = classify(instruction);
    bool fell_through = next == address + INSTRUCTION_SIZE;
    if (kind == KIND_PLAIN && !fell_through)
        return error_new(ERROR_FORMAT,
                         "the log leaves %#" PRIx64 " with no branch: it is of another program, "
                         "or was made without -singlestep",
                         address);

    reader->holding = false;
    TRY(count_in_function(reader));
    if (kind == KIND_PLAIN) {
        reader->block_count++;
        return NULL;
    }
    struct logged_block block = {
        .start = address - (uint64_t)reader->block_count * INSTRUCTION_SIZE,
        .count = reader->block_count + 1,
        .end = block_end(kind, fell_through),
    };
    reader->block_count = 0;
    TRY_ALLOC(VEC_PUSH(&reader->thread->blocks, block));
    return NULL;
}

/** The hex number after the next @separator, which @text then passes. 0 if there is none. */
static uint64_t hex_after(char **text, char separator)
{
    char *found = strchr(*text, separator);
    return found ? strtoull(found + 1, text, 16) : 0;
}

// Trace 0: 0x7f5cf0000100 [0000000000001001/00000000004005c0/00000001/00000201] _start
static struct error *read_instruction(struct reader *reader, char *text)
{
    uint64_t address = hex_after(&text, '/');
    if (reader->holding)
        TRY(retire(reader, address));
    const char *bracket = strstr(text, "] ");
    TRY_ALLOC(reader->held_function =
                  names_intern(&reader->log->names, bracket ? bracket + 2 : ""));
    reader->held_address = address;
    reader->holding = true;
    return NULL;
}

// guest_user_syscall cpu=0x5612937a6a30 num=0xd6 arg1=0x0 ... arg8=0x0
static struct error *read_syscall(struct reader *reader, char *text)
{
    if (reader->holding)
        TRY(retire(reader, reader->held_address + INSTRUCTION_SIZE));
    struct logged_syscall call = {0};
    hex_after(&text, '=');
    call.number = (int64_t)hex_after(&text, '=');
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        call.arguments[i] = hex_after(&text, '=');
    if (call.number == SYSCALL_PRCTL && call.arguments[0] == PR_SET_NAME)
        call.new_comm = program_string(reader->program, call.arguments[1]);
    TRY_ALLOC(VEC_PUSH(&reader->thread->syscalls, call));
    return NULL;
}

static struct error *add_thread(struct qemu_log *log, int64_t qemu_tid)
{
    TRY_ALLOC(VEC_RESERVE(&log->threads, 1));
    struct logged_thread *thread = calloc(1, sizeof(*thread));
    TRY_ALLOC(thread);
    thread->qemu_tid = qemu_tid;
    log->threads.items[log->threads.count++] = thread;
    return NULL;
}

/** pthread_join() waits for a word that holds the thread's ID to change. */
static struct error *find_joined_thread(struct qemu_log *log, struct logged_syscall *call)
{
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return NULL;
    for (size_t i = 1; i < log->threads.count; i++) {
        if (log->threads.items[i]->qemu_tid == (int64_t)call->arguments[2]) {
            log->threads.items[i]->joined = true;
            call->peer = i;
            return NULL;
        }
    }
    return error_new(ERROR_UNSUPPORTED, "the program waits on a lock; only joins are simulated");
}

// guest_user_syscall_ret cpu=0x5612937a6a30 num=0xd6 ret=0x4a8000
static struct error *read_syscall_result(struct reader *reader, char *text)
{
    if (!reader->thread->syscalls.count)
        return error_new(ERROR_FORMAT, "the log has a system call's result before any call");
    struct logged_syscall *call = VEC_LAST(&reader->thread->syscalls);
    hex_after(&text, '=');
    hex_after(&text, '=');
    call->result = (int64_t)hex_after(&text, '=');
    if (call->number == SYSCALL_FUTEX)
        return find_joined_thread(reader->log, call);
    if (call->number == SYSCALL_CLONE && call->result > 0) {
        call->peer = reader->log->threads.count;
        return add_thread(reader->log, call->result);
    }
    return NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static struct error *read_line(struct reader *reader, char *line)
{
    line[strcspn(line, "\n")] = 0;
    if (starts_with(line, "Trace "))
        return read_instruction(reader, line);
    if (starts_with(line, "guest_user_syscall "))
        return read_syscall(reader, line);
    if (starts_with(line, "guest_user_syscall_ret "))
        return read_syscall_result(reader, line);
    // qemu logged the held instruction but did not run it, and will log it again.
    if (starts_with(line, "Stopped execution "))
        reader->holding = false;
    return NULL;
}

static bool thread_is_whole(const struct logged_thread *thread)
{
    size_t svc_count = 0;
    VEC_FOR (block, &thread->blocks)
        svc_count += block->end == BLOCK_SYSCALL;
    if (!svc_count || svc_count != thread->syscalls.count)
        return false;
    int64_t last = VEC_LAST(&thread->syscalls)->number;
    return last == SYSCALL_EXIT || last == SYSCALL_EXIT_GROUP;
}

static struct error *read_thread(struct reader *reader, const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%" PRId64, folder, reader->thread->qemu_tid);
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno("cannot open %s", path);
    struct error *error = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (!error && getline(&line, &capacity, file) > 0)
        error = read_line(reader, line);
    free(line);
    fclose(file);
    if (!error && !thread_is_whole(reader->thread))
        return error_new(ERROR_FORMAT, "%s lacks system calls, or stops before the exit", path);
    return error;
}

static struct error *read_threads(struct qemu_log *log, const struct program *program,
                                  const char *folder, int64_t pid)
{
    TRY(add_thread(log, pid));
    for (size_t i = 0; i < log->threads.count; i++) {
        struct reader reader = {.program = program, .log = log, .thread = log->threads.items[i]};
        struct error *error = read_thread(&reader, folder);
        table_free(&reader.function_numbers);
        TRY(error);
        // With no wait in the log, the simulation could use a thread's results before they exist.
        if (i > 0 && !reader.thread->joined)
            return error_new(ERROR_UNSUPPORTED,
                             "thread %zu ended before anything waited for it; run qemu again", i);
    }
    return NULL;
}

struct error *qemu_log_read(const struct program *program, const char *folder, int64_t pid,
                            struct qemu_log **out)
{
    struct qemu_log *log = calloc(1, sizeof(*log));
    TRY_ALLOC(log);
    struct error *error = read_threads(log, program, folder, pid);
    if (error)
        qemu_log_free(log);
    else
        *out = log;
    return error;
}

void qemu_log_free(struct qemu_log *log)
{
    if (!log)
        return;
    VEC_FOR (thread, &log->threads) {
        VEC_FREE(&(*thread)->blocks);
        VEC_FREE(&(*thread)->syscalls);
        VEC_FREE(&(*thread)->functions);
        free(*thread);
    }
    VEC_FREE(&log->threads);
    names_free(&log->names);
    free(log);
}
