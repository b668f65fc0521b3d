#include "analysis/syscalls/capture_calls.h"

#include "analysis/syscalls/abi.h"

struct error *task_marks_observe(void *context, const struct perf_record *record,
                                 const struct record_origin *origin)
{
    struct task_marks *marks = context;
    struct task_record task;
    if ((record->type != RECORD_FORK && record->type != RECORD_EXIT) ||
        !task_record_parse(record, &task))
        return NULL;
    struct task_mark mark = {
        .time = origin->time,
        .order = marks->marks.count,
        .type = record->type,
        .task = {task.pid, task.tid},
        .parent_pid = task.parent_pid,
    };
    TRY_ALLOC(VEC_PUSH(&marks->marks, mark));
    return NULL;
}

static int compare_marks(const void *a, const void *b)
{
    const struct task_mark *first = a;
    const struct task_mark *second = b;
    int order = compare_u64(first->time, second->time);
    return order ? order : compare_u64(first->order, second->order);
}

void task_marks_sort(struct task_marks *marks)
{
    VEC_SORT(&marks->marks, compare_marks);
}

uint16_t mapped_elf_machine(void *context, const struct task *task, uint64_t time, const char *path)
{
    (void)path;
    const struct capture *capture = context;
    const struct thread *thread = machine_find_thread(capture->machine, task->tid, time);
    if (!thread || !thread->process)
        return EM_NONE;
    enum syscall_abi kernel = abi_of_arch(capture->facts.arch);
    const struct map *lowest_file = NULL;
    VEC_FOR (entry, &thread->process->maps.entries) {
        const struct map *map = entry->map;
        if (!map->image || time < map->from || time >= map->until)
            continue;
        const struct image_identity *identity = &map->image->identity;
        bool is_high = map->end > (uint64_t)UINT32_MAX + 1;
        // A 64-bit program has its vDSO high, and only 32-bit Arm has a signal page.
        if (!is_high && (identity->kind == IMAGE_VDSO || strcmp(identity->name, "[sigpage]") == 0))
            return abi_elf_machine(abi_is_32_bit(kernel) ? kernel : abi_twin(kernel));
        // Not any map: an exec first puts the stack of a 32-bit program high.
        if (is_high && (identity->kind == IMAGE_VDSO || identity->kind == IMAGE_FILE))
            return abi_elf_machine(kernel);
        if (!lowest_file && identity->kind == IMAGE_FILE)
            lowest_file = map;
    }
    const struct elf_file *file = lowest_file ? image_code(lowest_file->image)->finding.file : NULL;
    return file ? file->machine : EM_NONE;
}
