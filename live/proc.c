#include "live/proc.h"

#include <dirent.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/** The inode number of the first PID namespace, which the kernel fixes. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

bool proc_read_line(int32_t tid, const char *file, const char *key, char *value, size_t size)
{
    char line[PATH_MAX];
    snprintf(line, sizeof(line), "/proc/%d/%s", tid, file);
    FILE *stream = fopen(line, "re");
    if (!stream)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof(line), stream))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(stream);
    if (found) {
        const char *rest = line + strlen(key);
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

bool proc_read_task(int32_t tid, struct proc_task *task)
{
    char number[16];
    if (!proc_read_line(tid, "status", "Tgid:\t", number, sizeof(number)))
        return false;
    task->pid = (int32_t)strtol(number, NULL, 10);
    return proc_read_line(tid, "comm", "", task->comm, sizeof(task->comm));
}

bool proc_has_ended(int32_t pid)
{
    char state[32];
    char threads[16];
    if (!proc_read_line(pid, "status", "State:\t", state, sizeof(state)) ||
        !proc_read_line(pid, "status", "Threads:\t", threads, sizeof(threads)))
        return true;
    // A leader that ends before its other threads is a zombie too.
    return state[0] == 'Z' && strtol(threads, NULL, 10) <= 1;
}

static bool list_numbers(const char *path, id_list *ids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return true;
    bool has_memory = true;
    for (const struct dirent *entry; has_memory && (entry = readdir(folder));) {
        int32_t id = (int32_t)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            has_memory = VEC_PUSH(ids, id);
    }
    closedir(folder);
    return has_memory;
}

bool proc_list_processes(id_list *ids)
{
    return list_numbers("/proc", ids);
}

bool proc_list_threads(int32_t pid, id_list *ids)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    return list_numbers(path, ids);
}

bool proc_has_kernel_pids(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == FIRST_PID_NAMESPACE;
}

bool proc_read_cgroup(int32_t tid, char path[PATH_MAX])
{
    return proc_read_line(tid, "cgroup", "0::", path, PATH_MAX);
}

struct error *proc_find_cgroup_mount(char mount[PATH_MAX])
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return error_from_errno("/proc/self/mounts");
    struct mntent entry;
    char strings[2 * PATH_MAX];
    bool found = false;
    while (!found && getmntent_r(mounts, &entry, strings, sizeof(strings)))
        found = strcmp(entry.mnt_type, "cgroup2") == 0;
    endmntent(mounts);
    if (!found)
        return error_new(ERROR_SYSTEM, "cgroups need the version 2 hierarchy, which is not "
                                       "mounted; as root, run `mount -t cgroup2 none FOLDER`");
    snprintf(mount, PATH_MAX, "%s", entry.mnt_dir);
    return NULL;
}

uint64_t proc_cgroup_id(const char *mount, const char *path)
{
    char folder[2 * PATH_MAX];
    snprintf(folder, sizeof(folder), "%s%s", mount, path);
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) ? status.st_ino : 0;
}
