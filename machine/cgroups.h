// Cgroups: the path behind each ID, and which cgroup each thread was in over time.
//
// The kernel reports no move from one cgroup to another, so a thread's cgroup is known only from
// its samples. A move counts from the first sample that shows it; the first known cgroup covers all
// that came before; and a thread with no sample has the one that its parent had at the fork.
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/vec.h"

struct machine;
struct thread;

struct cgroup_stay {
    uint64_t time; // from which it holds
    const char *path;
};

typedef VEC(struct cgroup_stay) cgroup_stay_list;

/** A zeroed one is empty. Equal paths are equal pointers. */
struct cgroups {
    struct names paths;
    struct table paths_by_id;
    struct table ids_by_path;
    bool has_members; // some thread's cgroup is known
};

MUST_CHECK struct error *cgroups_name(struct cgroups *cgroups, uint64_t id, const char *path);

/** An ID of @path, which came from @cgroups; 0 for NULL. */
uint64_t cgroups_id_of(const struct cgroups *cgroups, const char *path);

void cgroups_free(struct cgroups *cgroups);

/** A sample showed @tid in the cgroup @id. Call it in time order, once all threads are known. */
MUST_CHECK struct error *machine_see_cgroup(struct machine *machine, uint64_t time, int32_t tid,
                                            uint64_t id);

/** After the last sample: gives the threads that had none the cgroups of their parents. */
MUST_CHECK struct error *machine_inherit_cgroups(struct machine *machine);

/** NULL if @thread is NULL or its cgroup is not known. */
const char *thread_cgroup_at(const struct thread *thread, uint64_t time);

/** Whether @path is @ancestor or below it. @ancestor may lack the first slash, or end in one. */
bool cgroup_is_within(const char *path, const char *ancestor);
