// Each CPU is a state machine with its own clock. The CPU whose clock is furthest behind takes the
// next step, and a step writes records only at its start, so records come out in time order.
//
// The recording follows tasks, as `perf record -- PROGRAM` does: a trace unit runs only while one
// of the program's threads has its CPU, and each time slice is a piece.
#include "test-data/generator/simulator/board.h"

#include "test-data/generator/simulator/tracer.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

// Far more hectic than a real machine, so that a small capture holds many switches.
enum timing {
    INSTRUCTIONS_PER_NS = 2,
    TICK_NS = 20,         // the counter runs at 50 MHz
    KERNEL_STEP_NS = 400, // many ticks, so no tracepoint shares its time with a timestamp
    IRQ_LEAST_NS = 4000,
    IRQ_SPREAD_NS = 16000,
    TIME_SLICE_NS = 40000,
    BETWEEN_RUNS_NS = 100000,
};

enum {
    SHELL_PID = 4090,
    FIRST_PID = 4100,
    FIRST_TRACE_ID = 0x10,
    PAGE_BYTES = 4096,
    CLOCK_SHIFT = 21,
    ROUND_BYTES = 64 * 1024, // of trace, after which perf empties its rings
};

#define START_NS (1200 * NS_PER_SECOND)
#define SYS_ENTER_IP UINT64_C(0xffff80000801b2a4)
#define SYS_EXIT_IP UINT64_C(0xffff80000801b46c)
#define SCHED_SWITCH_IP UINT64_C(0xffff800008f3c518)

enum task_state {
    TASK_UNBORN,
    TASK_READY,
    TASK_RUNNING,
    TASK_ASLEEP,
    TASK_DEAD,
};

struct task {
    const struct logged_thread *log;
    int32_t tid;
    char comm[COMM_SIZE];
    enum task_state state;
    uint64_t ready_since_ns;
    const struct task *awaited; // the last one that it joined

    size_t block;
    uint32_t done_in_block;
    size_t syscalls_made;
    bool in_syscall;
    int64_t syscall_number, syscall_result;
};

struct board;
struct cpu;
typedef struct error *cpu_step(struct board *board, struct cpu *cpu);

struct cpu {
    int32_t number;
    uint64_t now_ns;
    uint64_t slice_end_ns;
    cpu_step *next_step;
    struct task *task; // NULL when idle
    struct tracer tracer;
};

struct board {
    const struct workload *workload;
    struct capture_builder *builder;
    struct cpu cpus[BOARD_MAX_CPUS];
    struct task *tasks; // one for each thread of the log
    size_t task_count;
    size_t round_bytes;
    uint32_t random;
};

static cpu_step idle, switch_in, return_to_user, enter_syscall, schedule, exit_task;

int32_t workload_tid(const struct workload *workload, unsigned run, size_t thread)
{
    return (int32_t)(FIRST_PID + run * workload->log->threads.count + thread);
}

const char *workload_comm(const struct workload *workload)
{
    const char *slash = strrchr(workload->program->path, '/');
    return slash ? slash + 1 : workload->program->path;
}

static uint8_t trace_id_of(int32_t cpu)
{
    return (uint8_t)(FIRST_TRACE_ID + 2 * cpu);
}

static struct builder_origin origin_of(const struct board *board, const struct cpu *cpu,
                                       const struct task *task)
{
    return (struct builder_origin){board->tasks[0].tid, task->tid, cpu->number, cpu->now_ns};
}

static void set_comm(struct task *task, const char *comm)
{
    snprintf(task->comm, sizeof(task->comm), "%s", comm);
}

static void make_ready(struct task *task, uint64_t now_ns)
{
    task->state = TASK_READY;
    task->ready_since_ns = now_ns;
}

/** Claims the task that has waited longest, if any. All CPUs share one queue, so tasks migrate. */
static struct task *claim_ready_task(struct board *board)
{
    struct task *oldest = NULL;
    for (struct task *task = board->tasks; task < board->tasks + board->task_count; task++)
        if (task->state == TASK_READY && (!oldest || task->ready_since_ns < oldest->ready_since_ns))
            oldest = task;
    if (oldest)
        oldest->state = TASK_RUNNING;
    return oldest;
}

static struct error *stop_trace(struct board *board, struct cpu *cpu)
{
    const byte_vec *frames;
    TRY(tracer_stop(&cpu->tracer, trace_id_of(cpu->number), &frames));
    builder_piece(board->builder, origin_of(board, cpu, cpu->task), frames->items, frames->count,
                  0);
    board->round_bytes += frames->count;
    if (board->round_bytes >= ROUND_BYTES) {
        builder_end_round(board->builder);
        board->round_bytes = 0;
    }
    return NULL;
}

static struct error *idle(struct board *board, struct cpu *cpu)
{
    cpu->task = claim_ready_task(board);
    cpu->next_step = cpu->task ? switch_in : idle;
    return NULL;
}

static struct error *switch_in(struct board *board, struct cpu *cpu)
{
    struct builder_origin at = origin_of(board, cpu, cpu->task);
    builder_itrace_start(board->builder, at);
    builder_switch(board->builder, at, false);
    tracer_start(&cpu->tracer);
    cpu->slice_end_ns = cpu->now_ns + TIME_SLICE_NS;
    cpu->next_step = return_to_user;
    return NULL;
}

static uint64_t instructions_until_irq(struct board *board)
{
    board->random = board->random * 1664525 + 1013904223;
    return (IRQ_LEAST_NS + (board->random >> 8) % IRQ_SPREAD_NS) * (uint64_t)INSTRUCTIONS_PER_NS;
}

static uint64_t task_pc(const struct task *task)
{
    return task->log->blocks.items[task->block].start +
           (uint64_t)task->done_in_block * INSTRUCTION_SIZE;
}

/** Runs the CPU's task up to its next system call or interrupt. */
static void run_user(struct board *board, struct cpu *cpu)
{
    struct task *task = cpu->task;
    uint64_t start_ns = cpu->now_ns;
    uint64_t budget = instructions_until_irq(board);
    tracer_enter_user(&cpu->tracer, task->tid, task_pc(task));
    for (uint64_t ran = 0;;) {
        const struct logged_block *block = &task->log->blocks.items[task->block];
        uint64_t count = min_u64(block->count - task->done_in_block, budget - ran);
        task->done_in_block += (uint32_t)count;
        ran += count;
        cpu->now_ns = start_ns + ran / INSTRUCTIONS_PER_NS;
        uint64_t ticks = cpu->now_ns / TICK_NS;
        uint64_t pc = task_pc(task);

        if (task->done_in_block < block->count) {
            tracer_exception(&cpu->tracer, ENCODER_EXCEPTION_IRQ, pc, ticks);
            cpu->next_step = schedule;
            return;
        }
        task->block++;
        task->done_in_block = 0;
        if (block->end == BLOCK_SYSCALL) {
            tracer_exception(&cpu->tracer, ENCODER_EXCEPTION_CALL, pc, ticks);
            cpu->next_step = enter_syscall;
            return;
        }
        tracer_branch(&cpu->tracer, block->end, task_pc(task), ticks);
    }
}

static struct error *return_to_user(struct board *board, struct cpu *cpu)
{
    struct task *task = cpu->task;
    if (task->in_syscall)
        builder_sys_exit(board->builder, origin_of(board, cpu, task), SYS_EXIT_IP,
                         task->syscall_number, task->syscall_result);
    task->in_syscall = false;
    cpu->now_ns += KERNEL_STEP_NS;
    run_user(board, cpu);
    return NULL;
}

/** A task's first act is to return from the call that made it. */
static void start_task(struct task *task, const char *comm, int64_t syscall_number, uint64_t now_ns)
{
    set_comm(task, comm);
    task->in_syscall = true;
    task->syscall_number = syscall_number;
    make_ready(task, now_ns);
}

/** Does what @call does to threads. */
static void serve_syscall(struct board *board, struct cpu *cpu, const struct logged_syscall *call)
{
    struct task *task = cpu->task;
    struct task *peer = &board->tasks[call->peer];
    if (call->number == SYSCALL_EXIT || call->number == SYSCALL_EXIT_GROUP) {
        cpu->next_step = exit_task;
    } else if (call->number == SYSCALL_SET_TID_ADDRESS) {
        task->syscall_result = task->tid;
    } else if (call->new_comm) {
        set_comm(task, call->new_comm);
        builder_comm(board->builder, origin_of(board, cpu, task), task->comm);
    } else if (call->peer && call->number == SYSCALL_CLONE) {
        builder_fork(board->builder, origin_of(board, cpu, peer), board->tasks[0].tid, task->tid);
        start_task(peer, task->comm, SYSCALL_CLONE, cpu->now_ns);
        task->syscall_result = peer->tid;
    } else if (call->peer) {
        task->awaited = peer;
    }
}

static struct error *enter_syscall(struct board *board, struct cpu *cpu)
{
    struct task *task = cpu->task;
    struct logged_syscall call = task->log->syscalls.items[task->syscalls_made++];
    if (call.number == SYSCALL_FUTEX && call.peer)
        call.arguments[2] = (uint64_t)board->tasks[call.peer].tid;
    builder_sys_enter(board->builder, origin_of(board, cpu, task), SYS_ENTER_IP, call.number,
                      call.arguments);
    task->in_syscall = true;
    task->syscall_number = call.number;
    task->syscall_result = call.result;
    cpu->next_step = schedule;
    serve_syscall(board, cpu, &call);
    return NULL;
}

static struct error *schedule(struct board *board, struct cpu *cpu)
{
    struct task *task = cpu->task;
    bool sleeps = task->awaited && task->awaited->state != TASK_DEAD;
    struct task *next = sleeps || cpu->now_ns >= cpu->slice_end_ns ? claim_ready_task(board) : NULL;
    if (!sleeps && !next) {
        cpu->next_step = return_to_user;
        return NULL;
    }

    char idle_comm[COMM_SIZE];
    snprintf(idle_comm, sizeof(idle_comm), "swapper/%u", (uint8_t)cpu->number);
    struct task_switch change = {
        .prev_comm = task->comm,
        .prev_state = sleeps,
        .next_comm = next ? next->comm : idle_comm,
        .next_tid = next ? next->tid : 0,
    };
    builder_sched_switch(board->builder, origin_of(board, cpu, task), SCHED_SWITCH_IP, &change);
    builder_switch(board->builder, origin_of(board, cpu, task), true);
    TRY(stop_trace(board, cpu));
    if (sleeps)
        task->state = TASK_ASLEEP;
    else
        make_ready(task, cpu->now_ns);
    cpu->task = next;
    cpu->next_step = next ? switch_in : idle;
    return NULL;
}

static struct error *exit_task(struct board *board, struct cpu *cpu)
{
    TRY(stop_trace(board, cpu));
    builder_exit(board->builder, origin_of(board, cpu, cpu->task), SHELL_PID);
    cpu->task->state = TASK_DEAD;
    for (struct task *task = board->tasks; task < board->tasks + board->task_count; task++)
        if (task->state == TASK_ASLEEP && task->awaited == cpu->task)
            make_ready(task, cpu->now_ns);
    cpu->task = NULL;
    cpu->next_step = idle;
    return NULL;
}

/** The shell forks and execs the program at @now_ns, when all CPUs are idle. */
static void launch(struct board *board, unsigned run, uint64_t now_ns)
{
    const struct workload *workload = board->workload;
    for (unsigned i = 0; i < workload->cpu_count; i++)
        board->cpus[i].now_ns = now_ns;
    for (size_t i = 0; i < board->task_count; i++)
        board->tasks[i] = (struct task){.log = workload->log->threads.items[i],
                                        .tid = workload_tid(workload, run, i)};
    struct task *main_task = &board->tasks[0];
    start_task(main_task, workload_comm(workload), SYSCALL_EXECVE, now_ns);

    const struct program *program = workload->program;
    struct mapped_file file = {
        .path = program->path,
        .start = program->code_start,
        .size = (program->code_size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES,
        .offset = program->code_offset,
        .build_id = program->build_id,
    };
    struct builder_origin at = origin_of(board, &board->cpus[0], main_task);
    builder_fork(board->builder, at, SHELL_PID, SHELL_PID);
    builder_exec(board->builder, at, main_task->comm);
    builder_mmap2(board->builder, at, &file);
}

static struct cpu *earliest_cpu(struct board *board)
{
    struct cpu *earliest = &board->cpus[0];
    for (unsigned i = 1; i < board->workload->cpu_count; i++)
        if (board->cpus[i].now_ns < earliest->now_ns)
            earliest = &board->cpus[i];
    return earliest;
}

static struct error *run_all(struct board *board)
{
    uint64_t now_ns = START_NS;
    for (unsigned run = 0; run < board->workload->run_count; run++) {
        launch(board, run, now_ns);
        while (board->tasks[0].state != TASK_DEAD) {
            struct cpu *cpu = earliest_cpu(board);
            TRY(cpu->next_step(board, cpu));
            cpu->now_ns += KERNEL_STEP_NS;
        }
        now_ns = earliest_cpu(board)->now_ns + BETWEEN_RUNS_NS;
    }
    return builder_finish(board->builder);
}

/** The trace unit of a Neoverse N1. */
static struct trace_unit unit_of(int32_t cpu)
{
    return (struct trace_unit){
        .settings = {.protocol = PROTOCOL_ETMV4,
                     .config = TRCCONFIGR_CONTEXT_ID | TRCCONFIGR_TIMESTAMPS,
                     .idr0 = 0x28000ea1,
                     .idr1 = 0x4100f421,
                     .idr2 = 0x20001088},
        .cpu = cpu,
        .trace_id = trace_id_of(cpu),
        .has_trace_id = true,
        .virtual_counter = true,
    };
}

struct error *board_record(const struct workload *workload, const char *path)
{
    struct board board = {.workload = workload, .task_count = workload->log->threads.count};
    struct trace_unit units[BOARD_MAX_CPUS];
    for (int32_t i = 0; i < BOARD_MAX_CPUS; i++) {
        board.cpus[i] = (struct cpu){.number = i, .next_step = idle};
        units[i] = unit_of(i);
    }
    char command[PATH_MAX];
    snprintf(command, sizeof(command),
             "perf record -e cs_etm//u -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit "
             "-e sched:sched_switch -- %s",
             workload->program->path);
    struct builder_options options = {
        .command = command,
        .units = units,
        .unit_count = workload->cpu_count,
        .info_version = 1, // the newest that perf 6.1 reads
        .clock = {.shift = CLOCK_SHIFT, .mult = (uint64_t)TICK_NS << CLOCK_SHIFT},
        .switches = true,
        .tracepoints = true,
    };
    TRY(builder_open(path, &options, &board.builder));

    board.tasks = calloc(board.task_count, sizeof(*board.tasks));
    struct error *error = board.tasks ? run_all(&board) : error_no_memory();
    free(board.tasks);
    for (size_t i = 0; i < BOARD_MAX_CPUS; i++)
        tracer_free(&board.cpus[i].tracer);
    builder_free(board.builder);
    return error;
}
