#include "machine/cgroups.h"

#include "machine/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct error *cgroups_name(struct cgroups *cgroups, uint64_t id, const char *path)
{
    const char *kept = names_intern(&cgroups->paths, path);
    const uint64_t *kept_id = arena_copy(&cgroups->paths.storage, &id, sizeof(id));
    TRY_ALLOC(kept && kept_id && table_put(&cgroups->paths_by_id, id, 0, (void *)kept) &&
              table_put(&cgroups->ids_by_path, (uintptr_t)kept, 0, (void *)kept_id));
    return NULL;
}

uint64_t cgroups_id_of(const struct cgroups *cgroups, const char *path)
{
    const uint64_t *id = table_get(&cgroups->ids_by_path, (uintptr_t)path, 0);
    return id ? *id : 0;
}

void cgroups_free(struct cgroups *cgroups)
{
    names_free(&cgroups->paths);
    table_free(&cgroups->paths_by_id);
    table_free(&cgroups->ids_by_path);
}

/** A cgroup whose record was lost goes by its ID, so that it stays apart from the others. */
static struct error *find_path(struct cgroups *cgroups, uint64_t id, const char **path)
{
    if (!table_get(&cgroups->paths_by_id, id, 0)) {
        char name[32];
        snprintf(name, sizeof(name), "[cgroup %" PRIu64 "]", id);
        TRY(cgroups_name(cgroups, id, name));
    }
    *path = table_get(&cgroups->paths_by_id, id, 0);
    return NULL;
}

struct error *machine_see_cgroup(struct machine *machine, uint64_t time, int32_t tid, uint64_t id)
{
    struct thread *thread = (struct thread *)machine_find_thread(machine, tid, time);
    if (!thread || id == 0)
        return NULL;
    struct cgroup_stay stay = {.time = time};
    TRY(find_path(&machine->cgroups, id, &stay.path));
    if (thread->cgroups.count == 0 || VEC_LAST(&thread->cgroups)->path != stay.path)
        TRY_ALLOC(VEC_PUSH(&thread->cgroups, stay));
    machine->cgroups.has_members = true;
    return NULL;
}

struct error *machine_inherit_cgroups(struct machine *machine)
{
    // Forked threads are listed in the order of their births, so a grandchild finds its parent's.
    VEC_FOR (entry, &machine->threads) {
        struct thread *thread = *entry;
        if (thread->cgroups.count || thread->parent_tid == NO_THREAD)
            continue;
        const struct thread *parent =
            machine_find_thread(machine, thread->parent_tid, thread->born);
        struct cgroup_stay stay = {thread->born, thread_cgroup_at(parent, thread->born)};
        if (stay.path)
            TRY_ALLOC(VEC_PUSH(&thread->cgroups, stay));
    }
    return NULL;
}

const char *thread_cgroup_at(const struct thread *thread, uint64_t time)
{
    if (!thread || thread->cgroups.count == 0)
        return NULL;
    size_t begun = VEC_COUNT_UP_TO(&thread->cgroups, time, time);
    return thread->cgroups.items[begun ? begun - 1 : 0].path;
}

bool cgroup_is_within(const char *path, const char *ancestor)
{
    path += strspn(path, "/");
    ancestor += strspn(ancestor, "/");
    size_t length = strlen(ancestor);
    while (length && ancestor[length - 1] == '/')
        length--;
    return length == 0 ||
           (strncmp(path, ancestor, length) == 0 && (path[length] == '\0' || path[length] == '/'));
}
