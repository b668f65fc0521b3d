#include "live/instance.h"

#include "live/proc.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <tracefs.h>
#include <unistd.h>

/** The owner's PID and a serial number follow, as in etmscope-4242-0. */
#define NAME_PREFIX "etmscope-"

enum {
    MAX_INSTANCES_PER_PROCESS = 1000
};

struct instance {
    struct tracefs_instance *handle;
    char *path;
};

static struct error *no_permission(const char *root)
{
    return error_new(ERROR_SYSTEM,
                     "no permission to trace through %s; run as root, or have root give your "
                     "group write access to it (mount -o remount,gid=GROUP,mode=770)",
                     root);
}

static struct error *require_tracefs(void)
{
    tracefs_set_loglevel(TEP_LOG_NONE);
    const char *root = tracefs_tracing_dir();
    if (!root)
        return error_new(ERROR_SYSTEM,
                         "tracefs is not mounted; as root, run `mount -t tracefs nodev "
                         "/sys/kernel/tracing` (the kernel needs CONFIG_FTRACE, and a container "
                         "needs --privileged)");
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%s/instances", root);
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0)
        return NULL;
    if (errno == EACCES || errno == EPERM)
        return no_permission(root);
    return error_from_errno("tracefs must be mounted for writing, and have instances: %s", folder);
}

static struct error *make_folder(struct instance *instance)
{
    for (unsigned serial = 0; serial < MAX_INSTANCES_PER_PROCESS; serial++) {
        char name[64];
        snprintf(name, sizeof(name), NAME_PREFIX "%d-%u", getpid(), serial);
        if (tracefs_instance_exists(name))
            continue;
        instance->handle = tracefs_instance_create(name);
        if (!instance->handle && (errno == EACCES || errno == EPERM))
            return no_permission(tracefs_tracing_dir());
        if (!instance->handle)
            return error_from_errno("cannot make the tracefs instance %s", name);
        TRY_ALLOC(instance->path = tracefs_instance_get_dir(instance->handle));
        return NULL;
    }
    return error_new(ERROR_SYSTEM, "too many tracefs instances; try `etmscope record --reset`");
}

static struct error *set_up(struct instance *instance, uint64_t buffer_bytes)
{
    TRY(make_folder(instance));
    TRY(instance_write(instance, "tracing_on", "0"));
    TRY(instance_write(instance, "trace_clock", "perf"));
    // Only a ring that overwrites marks the page after a loss. Options start as the top level's.
    TRY(instance_write(instance, "options/overwrite", "1"));
    TRY(instance_write(instance, "options/markers", "1"));
    char kib[24];
    snprintf(kib, sizeof(kib), "%" PRIu64, buffer_bytes / KIB);
    if (tracefs_instance_file_write(instance->handle, "buffer_size_kb", kib) < 0)
        return error_from_errno("the kernel refuses %s KiB for each CPU (lower --buffer-size)",
                                kib);
    return NULL;
}

struct error *instance_new(uint64_t buffer_bytes_per_cpu, struct instance **out)
{
    TRY(require_tracefs());
    struct instance *instance = calloc(1, sizeof(*instance));
    TRY_ALLOC(instance);
    struct error *error = set_up(instance, buffer_bytes_per_cpu);
    if (error)
        instance_free(instance);
    else
        *out = instance;
    return error;
}

void instance_free(struct instance *instance)
{
    if (!instance)
        return;
    if (instance->handle) {
        tracefs_instance_destroy(instance->handle);
        tracefs_instance_free(instance->handle);
    }
    tracefs_put_tracing_file(instance->path);
    free(instance);
}

const char *instance_path(const struct instance *instance)
{
    return instance->path;
}

struct error *instance_write(struct instance *instance, const char *file, const char *text)
{
    if (tracefs_instance_file_append(instance->handle, file, text) < 0)
        return error_from_errno("cannot write '%s' to %s/%s", text, instance->path, file);
    return NULL;
}

char *instance_read_shared(const char *file)
{
    return tracefs_instance_file_read(NULL, file, NULL);
}

static bool is_abandoned(const char *name)
{
    char digits[10];
    int end = 0;
    return sscanf(name, NAME_PREFIX "%9[0-9]-%*[0-9]%n", digits, &end) == 1 && end > 0 &&
           !name[end] && proc_has_ended((int32_t)strtol(digits, NULL, 10));
}

static int remove_if_abandoned(const char *name, void *notes)
{
    if (!is_abandoned(name))
        return 0;
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/instances/%s", tracefs_tracing_dir(), name);
    // The kernel refuses while its files are open, which protects a run in another PID namespace.
    if (rmdir(path) == 0)
        notes_add(notes, "removed %s", path);
    else
        notes_add(notes, "left %s: %s", path, strerror(errno));
    return 0;
}

struct error *instance_remove_abandoned(note_list *notes)
{
    TRY(require_tracefs());
    if (tracefs_instances_walk(remove_if_abandoned, notes) < 0)
        return error_from_errno("cannot list the instances in %s", tracefs_tracing_dir());
    return NULL;
}
