// The traced machine, with its whole history: threads, processes, maps and images.
//
// It is told what happened, in time order, and then frozen. From then on it does not change, and
// any thread may ask it about any time. Nothing ends at a thread's exit, whose trace comes later.
#pragma once

#include "machine/cgroups.h"
#include "machine/flat_memory.h"
#include "machine/maps.h"
#include "machine/schedule.h"

struct process {
    int32_t pid;
    struct maps maps;
};

struct thread_name {
    uint64_t time;
    const char *comm;
};

struct thread {
    int32_t tid;
    int32_t parent_tid; // NO_THREAD unless its fork was seen
    struct process *process;
    uint64_t born;
    uint64_t exited;              // or TIME_NEVER
    const struct thread *earlier; // the one that had this TID before
    VEC(struct thread_name) names;
    cgroup_stay_list cgroups;
    bool is_named_as_vcpu; // as virtual machine monitors name the threads that run a guest
};

struct machine {
    VEC(struct thread *) threads;
    VEC(struct process *) processes;
    size_t inherited_maps; // at forks, in all
    struct maps kernel_maps;
    bool is_flat;           // `kernel_maps` hold for all code: see flat_memory.h
    struct maps guest_maps; // of a guest's kernel
    struct schedule schedule;
    struct cgroups cgroups;
    struct image_set images;
    dump_file_list dump_files;

    struct table threads_by_tid; // the newest
    struct table processes_by_pid;
    struct table build_ids_by_name;
    struct names names;
    struct arena storage;
};

struct task_id {
    int32_t pid;
    int32_t tid;
};

struct mapping {
    uint64_t start;
    uint64_t size;
    uint64_t offset; // in the file; for the kernel, the address of the symbol that ends the name
    const char *name;
    struct build_id build_id; // or none, for the one given to machine_set_build_id()
    bool is_code;
};

MUST_CHECK struct error *machine_new(const struct search_paths *paths, struct machine **out);
void machine_free(struct machine *machine);
DEFINE_AUTO(machine_free, machine)

/** Applies to maps that are added afterwards. */
MUST_CHECK struct error *machine_set_build_id(struct machine *machine, const char *name,
                                              const struct build_id *id);

/** A thread exists, though its birth may not have been seen. */
MUST_CHECK struct error *machine_meet(struct machine *machine, struct task_id task);

/** A new thread; with a PID other than its parent's, also a new process with the same maps. */
MUST_CHECK struct error *machine_fork(struct machine *machine, uint64_t time, struct task_id child,
                                      struct task_id parent);

MUST_CHECK struct error *machine_rename(struct machine *machine, uint64_t time, struct task_id task,
                                        const char *comm);

/** Ends the process's maps. */
MUST_CHECK struct error *machine_exec(struct machine *machine, uint64_t time, struct task_id task);

void machine_exit(struct machine *machine, uint64_t time, int32_t tid);

MUST_CHECK struct error *machine_map(struct machine *machine, uint64_t time, struct task_id task,
                                     const struct mapping *mapping);

/** Code that a JIT put in place at `map->from`, which is only a bound unless it @is_dated. */
MUST_CHECK struct error *machine_map_jit_code(struct machine *machine, struct task_id task,
                                              const struct map *map, bool is_dated);

/** The modules in kcore_dir. Call it first, so that records can say better. */
MUST_CHECK struct error *machine_map_listed_modules(struct machine *machine);

/** The kernel itself, or a module. Recorders tell only of those that were there from the start. */
MUST_CHECK struct error *machine_map_kernel(struct machine *machine, const struct mapping *mapping);

/** One function that the kernel has made or, unless it `is_code`, has freed. */
MUST_CHECK struct error *machine_map_kernel_code(struct machine *machine, uint64_t time,
                                                 const struct mapping *mapping);

/** Ignores a guest's modules. */
MUST_CHECK struct error *machine_map_guest_kernel(struct machine *machine,
                                                  const struct mapping *mapping);

/** Adds the kernel maps that no record gives. For machine_freeze(). */
MUST_CHECK struct error *machine_complete_kernel_maps(struct machine *machine);

/** With no build ID, @identity gets the one given to machine_set_build_id(). NULL if no memory. */
struct image *machine_image(struct machine *machine, struct image_identity identity);

MUST_CHECK struct error *machine_freeze(struct machine *machine);

/** The thread that had @tid at @time, or NULL. */
const struct thread *machine_find_thread(const struct machine *machine, int32_t tid, uint64_t time);

/** Equal names are equal pointers. NULL if @thread is NULL or has no name. */
const char *thread_comm_at(const struct thread *thread, uint64_t time);

/** Whether @tid had more than one thread, name or cgroup from @earliest to @latest. */
bool machine_thread_changes(const struct machine *machine, int32_t tid, uint64_t earliest,
                            uint64_t latest);

/** The map at @address at @time, in the kernel or in @thread, which may be NULL. Or NULL. */
const struct map *machine_find_map(const struct machine *machine, const struct thread *thread,
                                   bool is_kernel, uint64_t address, uint64_t time);
