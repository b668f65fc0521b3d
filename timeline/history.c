#include "timeline/history.h"

enum {
    KSYMBOL_REMOVED = 1
};

static const char *keep_string(struct history *history, const char *text)
{
    return arena_copy(&history->storage, text, strlen(text));
}

static struct error *read_mmap(struct history *history, const struct perf_record *record,
                               struct happening *happening, bool *is_whole)
{
    struct mmap_record mmap;
    *is_whole = mmap_record_parse(record, &mmap);
    struct mapping mapping = {mmap.start,       mmap.size,
                              mmap.file_offset, keep_string(history, mmap.name),
                              mmap.build_id,    mmap.is_code};
    happening->task = (struct task_id){mmap.pid, mmap.tid};
    happening->mapping = arena_copy(&history->storage, &mapping, sizeof(mapping));
    TRY_ALLOC(mapping.name && happening->mapping);
    return NULL;
}

static struct error *read_ksymbol(struct history *history, struct cursor body,
                                  struct happening *happening, bool *is_whole)
{
    struct mapping mapping = {.start = cursor_u64(&body)};
    mapping.size = cursor_u32(&body);
    cursor_u16(&body); // BPF, or other code
    mapping.is_code = !(cursor_u16(&body) & KSYMBOL_REMOVED);
    mapping.name = keep_string(history, cursor_string(&body));
    *is_whole = !body.overrun;
    happening->mapping = arena_copy(&history->storage, &mapping, sizeof(mapping));
    TRY_ALLOC(mapping.name && happening->mapping);
    return NULL;
}

static struct error *read_comm(struct history *history, const struct perf_record *record,
                               struct happening *happening, bool *is_whole)
{
    struct comm_record comm;
    *is_whole = comm_record_parse(record, &comm);
    happening->task = (struct task_id){comm.pid, comm.tid};
    TRY_ALLOC(happening->comm = keep_string(history, comm.name));
    return NULL;
}

static bool read_task(const struct perf_record *record, struct happening *happening)
{
    struct task_record task;
    bool is_whole = task_record_parse(record, &task);
    happening->task = (struct task_id){task.pid, task.tid};
    happening->other = (struct task_id){task.parent_pid, task.parent_tid};
    return is_whole;
}

static bool read_task_id(struct cursor body, struct task_id *task)
{
    task->pid = cursor_i32(&body);
    task->tid = cursor_i32(&body);
    return !body.overrun;
}

struct error *history_add(struct history *history, const struct perf_record *record,
                          const struct record_origin *origin, bool *is_malformed)
{
    struct happening happening = {
        .time = origin->time,
        .order = history->happenings.count,
        .type = (uint16_t)record->type,
        .misc = record->misc,
        .cpu = origin->cpu,
        .task = {origin->pid, origin->tid},
        .other = {NO_THREAD, NO_THREAD},
    };
    bool is_whole = true;
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        TRY(read_mmap(history, record, &happening, &is_whole));
        break;
    case RECORD_KSYMBOL:
        TRY(read_ksymbol(history, record->body, &happening, &is_whole));
        break;
    case RECORD_COMM:
        TRY(read_comm(history, record, &happening, &is_whole));
        break;
    case RECORD_FORK:
    case RECORD_EXIT:
        is_whole = read_task(record, &happening);
        break;
    case RECORD_ITRACE_START:
        is_whole = read_task_id(record->body, &happening.task);
        break;
    case RECORD_SWITCH_CPU_WIDE:
        is_whole = read_task_id(record->body, &happening.other);
        break;
    case RECORD_SWITCH:
        break;
    default:
        return NULL;
    }
    *is_malformed = !is_whole;
    if (is_whole)
        TRY_ALLOC(VEC_PUSH(&history->happenings, happening));
    return NULL;
}

struct error *history_add_jit_code(struct history *history, struct task_id task,
                                   const struct map *map, bool is_dated)
{
    struct happening happening = {
        .time = map->from,
        .order = history->happenings.count,
        .type = is_dated ? HAPPENING_DATED_JIT_CODE : HAPPENING_UNDATED_JIT_CODE,
        .cpu = -1,
        .task = task,
        .jit_code = arena_copy(&history->storage, map, sizeof(*map)),
    };
    TRY_ALLOC(happening.jit_code && VEC_PUSH(&history->happenings, happening));
    return NULL;
}

/** A guest's maps and names are not the host's. */
static struct error *replay_in_guest(const struct happening *happening, struct machine *machine)
{
    bool is_map = happening->type == RECORD_MMAP || happening->type == RECORD_MMAP2;
    return is_map ? machine_map_guest_kernel(machine, happening->mapping) : NULL;
}

static struct error *replay_switch(const struct happening *happening, struct machine *machine,
                                   bool wants_schedule)
{
    TRY(machine_meet(machine, happening->task));
    TRY(machine_meet(machine, happening->other));
    if (!wants_schedule || happening->cpu < 0)
        return NULL;
    bool is_out = happening->type != RECORD_ITRACE_START && happening->misc & MISC_SWITCH_OUT;
    return schedule_add(&machine->schedule, happening->cpu, happening->time,
                        is_out ? happening->other.tid : happening->task.tid);
}

static struct error *replay(const struct happening *happening, struct machine *machine,
                            bool wants_schedule)
{
    uint64_t time = happening->time;
    if (misc_is_guest(happening->misc))
        return replay_in_guest(happening, machine);
    switch (happening->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        if (misc_is_kernel(happening->misc) || happening->task.pid == -1)
            return machine_map_kernel(machine, happening->mapping);
        return machine_map(machine, time, happening->task, happening->mapping);
    case RECORD_KSYMBOL:
        return machine_map_kernel_code(machine, time, happening->mapping);
    case HAPPENING_DATED_JIT_CODE:
    case HAPPENING_UNDATED_JIT_CODE:
        return machine_map_jit_code(machine, happening->task, happening->jit_code,
                                    happening->type == HAPPENING_DATED_JIT_CODE);
    case RECORD_COMM:
        if (happening->misc & MISC_COMM_EXEC)
            TRY(machine_exec(machine, time, happening->task));
        return machine_rename(machine, time, happening->task, happening->comm);
    case RECORD_FORK:
        if (happening->misc & MISC_FORK_MADE_UP) // its own maps and name follow
            return machine_meet(machine, happening->task);
        return machine_fork(machine, time, happening->task, happening->other);
    case RECORD_EXIT:
        TRY(machine_meet(machine, happening->task));
        machine_exit(machine, time, happening->task.tid);
        return NULL;
    default:
        return replay_switch(happening, machine, wants_schedule);
    }
}

static int compare_happenings(const void *a, const void *b)
{
    const struct happening *first = a;
    const struct happening *second = b;
    int order = compare_u64(first->time, second->time);
    return order ? order : compare_u64(first->order, second->order);
}

struct error *history_replay(struct history *history, struct machine *machine, bool wants_schedule)
{
    VEC_SORT(&history->happenings, compare_happenings);
    VEC_FOR (happening, &history->happenings)
        TRY(replay(happening, machine, wants_schedule));
    return NULL;
}

void history_free(struct history *history)
{
    VEC_FREE(&history->happenings);
    arena_free(&history->storage);
}
