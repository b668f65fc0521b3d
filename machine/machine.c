#include "machine/machine.h"

#include "base/text.h"
#include "machine/jitdump.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_INHERITED_MAPS = 1 << 22
};

struct error *machine_new(const struct search_paths *paths, struct machine **out)
{
    struct machine *machine = calloc(1, sizeof(*machine));
    TRY_ALLOC(machine);
    image_set_init(&machine->images, paths);
    struct error *error = machine_rename(machine, 0, (struct task_id){0, 0}, "swapper");
    if (error)
        machine_free(machine);
    else
        *out = machine;
    return error;
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    VEC_FOR (thread, &machine->threads) {
        VEC_FREE(&(*thread)->names);
        VEC_FREE(&(*thread)->cgroups);
    }
    VEC_FOR (process, &machine->processes)
        maps_free(&(*process)->maps);
    VEC_FREE(&machine->threads);
    VEC_FREE(&machine->processes);
    maps_free(&machine->kernel_maps);
    maps_free(&machine->guest_maps);
    schedule_free(&machine->schedule);
    cgroups_free(&machine->cgroups);
    image_set_free(&machine->images);
    dump_files_free(&machine->dump_files);
    table_free(&machine->threads_by_tid);
    table_free(&machine->processes_by_pid);
    table_free(&machine->build_ids_by_name);
    names_free(&machine->names);
    arena_free(&machine->storage);
    free(machine);
}

static struct process *process_new(struct machine *machine, int32_t pid)
{
    struct process *process = arena_alloc(&machine->storage, sizeof(*process));
    if (!process || !VEC_PUSH(&machine->processes, process) ||
        !table_put(&machine->processes_by_pid, (uint32_t)pid, 0, process))
        return NULL;
    process->pid = pid;
    return process;
}

static struct process *process_get(struct machine *machine, int32_t pid)
{
    struct process *process = table_get(&machine->processes_by_pid, (uint32_t)pid, 0);
    return process ? process : process_new(machine, pid);
}

static struct thread *newest_thread(const struct machine *machine, int32_t tid)
{
    return table_get(&machine->threads_by_tid, (uint32_t)tid, 0);
}

static struct thread *thread_new(struct machine *machine, struct process *process, int32_t tid,
                                 uint64_t time)
{
    struct thread *thread = process ? arena_alloc(&machine->storage, sizeof(*thread)) : NULL;
    if (!thread)
        return NULL;
    *thread = (struct thread){
        .tid = tid,
        .parent_tid = NO_THREAD,
        .process = process,
        .born = time,
        .exited = TIME_NEVER,
        .earlier = newest_thread(machine, tid),
    };
    bool is_added = VEC_PUSH(&machine->threads, thread) &&
                    table_put(&machine->threads_by_tid, (uint32_t)tid, 0, thread);
    return is_added ? thread : NULL;
}

static struct thread *thread_get(struct machine *machine, struct task_id task)
{
    struct thread *thread = newest_thread(machine, task.tid);
    return thread ? thread : thread_new(machine, process_get(machine, task.pid), task.tid, 0);
}

struct error *machine_meet(struct machine *machine, struct task_id task)
{
    if (task.pid >= 0 && task.tid >= 0)
        TRY_ALLOC(thread_get(machine, task));
    return NULL;
}

/** Forks multiply maps, so a small file could otherwise ask for any amount of memory. */
static struct error *count_inherited_maps(struct machine *machine, const struct maps *maps)
{
    for (const struct maps *layer = maps; layer; layer = layer->jit)
        machine->inherited_maps += layer->entries.count;
    if (machine->inherited_maps <= MAX_INHERITED_MAPS)
        return NULL;
    return error_new(ERROR_UNSUPPORTED,
                     "the capture's forks inherit more maps of code than the limit of %s in all; "
                     "record for less time, or fewer processes",
                     GROUPED(MAX_INHERITED_MAPS));
}

struct error *machine_fork(struct machine *machine, uint64_t time, struct task_id child,
                           struct task_id parent)
{
    struct process *process = process_get(machine, parent.pid);
    TRY_ALLOC(process);
    if (child.pid != parent.pid) {
        const struct process *original = process;
        TRY_ALLOC(process = process_new(machine, child.pid));
        TRY(maps_inherit(&process->maps, &machine->storage, &original->maps, time));
        TRY(count_inherited_maps(machine, &process->maps));
    }
    const char *comm = thread_comm_at(newest_thread(machine, parent.tid), time);
    struct thread *thread = thread_new(machine, process, child.tid, time);
    TRY_ALLOC(thread);
    thread->parent_tid = parent.tid;
    return comm ? machine_rename(machine, time, child, comm) : NULL;
}

static bool is_name_of_vcpu(const char *comm)
{
    // QEMU has the first; kvmtool, crosvm, Firecracker and Cloud Hypervisor have the second.
    return fnmatch("CPU */KVM", comm, 0) == 0 || fnmatch("*vcpu*[0-9]", comm, 0) == 0;
}

struct error *machine_rename(struct machine *machine, uint64_t time, struct task_id task,
                             const char *comm)
{
    struct thread *thread = thread_get(machine, task);
    struct thread_name name = {time, names_intern(&machine->names, comm)};
    TRY_ALLOC(thread && name.comm && VEC_PUSH(&thread->names, name));
    thread->is_named_as_vcpu |= is_name_of_vcpu(comm);
    return NULL;
}

struct error *machine_exec(struct machine *machine, uint64_t time, struct task_id task)
{
    struct process *process = process_get(machine, task.pid);
    TRY_ALLOC(process);
    return maps_clear(&process->maps, time);
}

void machine_exit(struct machine *machine, uint64_t time, int32_t tid)
{
    struct thread *thread = newest_thread(machine, tid);
    if (thread)
        thread->exited = time;
}

struct error *machine_set_build_id(struct machine *machine, const char *name,
                                   const struct build_id *id)
{
    const char *key = names_intern(&machine->names, name);
    struct build_id *copy = arena_copy(&machine->storage, id, sizeof(*id));
    TRY_ALLOC(key && copy && table_put(&machine->build_ids_by_name, (uintptr_t)key, 0, copy));
    return NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum image_kind user_image_kind(const char *name)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage",
                                            "/SYSV",  "/memfd:",   "/dev/ashmem"};
    if (starts_with(name, "[vdso"))
        return IMAGE_VDSO;
    for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++) {
        if (starts_with(name, anonymous[i]))
            return IMAGE_ANONYMOUS;
    }
    return name[0] == '[' || name[0] == '\0' ? IMAGE_ANONYMOUS : IMAGE_FILE;
}

struct image *machine_image(struct machine *machine, struct image_identity identity)
{
    const char *key = names_intern(&machine->names, identity.name);
    if (!key)
        return NULL;
    const struct build_id *listed = table_get(&machine->build_ids_by_name, (uintptr_t)key, 0);
    if (listed && !identity.build_id.size)
        identity.build_id = *listed;
    return image_set_get(&machine->images, &identity);
}

struct error *machine_map(struct machine *machine, uint64_t time, struct task_id task,
                          const struct mapping *mapping)
{
    TRY(machine_meet(machine, task));
    struct process *process = process_get(machine, task.pid);
    TRY_ALLOC(process);
    struct map map = {
        .start = mapping->start,
        .end = add_saturating(mapping->start, mapping->size),
        .offset = mapping->offset,
        .from = time,
    };
    if (!mapping->is_code || name_is_jitdump(mapping->name))
        return maps_add(&process->maps, &machine->storage, map);

    struct image_identity identity = {user_image_kind(mapping->name), mapping->name,
                                      mapping->build_id, 0};
    if (identity.kind == IMAGE_VDSO) {
        map.offset = 0;
    } else if (identity.kind == IMAGE_ANONYMOUS) {
        map.offset = map.start;
        identity.instance = (uint32_t)task.pid;
    }
    TRY_ALLOC(map.image = machine_image(machine, identity));
    return name_is_jitted(mapping->name) ? machine_map_jit_code(machine, task, &map, true)
                                         : maps_add(&process->maps, &machine->storage, map);
}

struct error *machine_map_jit_code(struct machine *machine, struct task_id task,
                                   const struct map *map, bool is_dated)
{
    struct process *process = process_get(machine, task.pid);
    TRY_ALLOC(process);
    return maps_add_jit(&process->maps, &machine->storage, *map, is_dated);
}

struct error *machine_freeze(struct machine *machine)
{
    if (!machine->is_flat)
        TRY(machine_complete_kernel_maps(machine));
    maps_freeze(&machine->guest_maps);
    maps_freeze(&machine->kernel_maps);
    VEC_FOR (process, &machine->processes)
        maps_freeze(&(*process)->maps);
    return NULL;
}

const struct thread *machine_find_thread(const struct machine *machine, int32_t tid, uint64_t time)
{
    const struct thread *thread = newest_thread(machine, tid);
    while (thread && thread->born > time && thread->earlier)
        thread = thread->earlier;
    return thread;
}

const char *thread_comm_at(const struct thread *thread, uint64_t time)
{
    if (!thread || thread->names.count == 0)
        return NULL;
    size_t given = VEC_COUNT_UP_TO(&thread->names, time, time);
    return thread->names.items[given ? given - 1 : 0].comm;
}

bool machine_thread_changes(const struct machine *machine, int32_t tid, uint64_t earliest,
                            uint64_t latest)
{
    const struct thread *thread = machine_find_thread(machine, tid, latest);
    if (thread != machine_find_thread(machine, tid, earliest))
        return true;
    // The first name, like the first cgroup, also covers all that came before it.
    return thread && (max_u64(VEC_COUNT_UP_TO(&thread->names, time, earliest), 1) <
                          VEC_COUNT_UP_TO(&thread->names, time, latest) ||
                      max_u64(VEC_COUNT_UP_TO(&thread->cgroups, time, earliest), 1) <
                          VEC_COUNT_UP_TO(&thread->cgroups, time, latest));
}

const struct map *machine_find_map(const struct machine *machine, const struct thread *thread,
                                   bool is_kernel, uint64_t address, uint64_t time)
{
    is_kernel |= machine->is_flat;
    if (!is_kernel && !thread)
        return NULL;
    struct map_view view = {is_kernel ? &machine->kernel_maps : &thread->process->maps, time, time};
    struct map_match match = map_view_find(&view, address);
    return match.is_ambiguous ? NULL : match.map;
}
