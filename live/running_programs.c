#include "live/running_programs.h"

#include "live/proc.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static uint16_t elf_machine_of(const char *path)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                 : -1;
    if (fd < 0)
        return EM_NONE;
    Elf32_Ehdr header; // both classes begin alike
    bool is_elf = read(fd, &header, sizeof(header)) == sizeof(header) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    close(fd);
    return is_elf ? header.e_machine : EM_NONE;
}

uint16_t running_elf_machine(int32_t pid, const char *path)
{
    // The path comes first, since the process may have ended or moved on since the event.
    uint16_t machine = path && path[0] == '/' ? elf_machine_of(path) : EM_NONE;
    char link[32];
    snprintf(link, sizeof(link), "/proc/%d/exe", pid);
    return machine != EM_NONE ? machine : elf_machine_of(link);
}

static bool closes_on_exec(int32_t pid, uint32_t number)
{
    char file[32];
    char flags[32];
    snprintf(file, sizeof(file), "fdinfo/%u", number);
    return !proc_read_line(pid, file, "flags:\t", flags, sizeof(flags)) ||
           strtoul(flags, NULL, 8) & O_CLOEXEC;
}

static struct error *name_descriptors_of(int32_t pid, struct tracker *tracker)
{
    char name[PATH_MAX];
    snprintf(name, sizeof(name), "/proc/%d/fd", pid);
    DIR *folder = opendir(name);
    if (!folder)
        return NULL;
    struct error *error = NULL;
    for (const struct dirent *entry; !error && (entry = readdir(folder));) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, name, sizeof(name) - 1);
        if (length <= 0)
            continue;
        name[length] = '\0';
        uint32_t number = (uint32_t)strtoul(entry->d_name, NULL, 10);
        error = tracker_name_descriptor(tracker, pid, number, name, closes_on_exec(pid, number));
    }
    closedir(folder);
    return error;
}

static bool is_in_cgroup(int32_t pid, const char *cgroup)
{
    char path[PATH_MAX];
    return !cgroup || (proc_read_cgroup(pid, path) && cgroup_is_within(path, cgroup));
}

struct error *running_tasks_name_descriptors(const struct running_tasks *tasks,
                                             struct tracker *tracker)
{
    for (size_t i = 0; i < tasks->pid_count; i++)
        TRY(name_descriptors_of(tasks->pids[i], tracker));
    if (tasks->pid_count)
        return NULL;
    id_list pids = {0};
    struct error *error = proc_list_processes(&pids) ? NULL : error_no_memory();
    VEC_FOR (pid, &pids) {
        if (!error && is_in_cgroup(*pid, tasks->cgroup))
            error = name_descriptors_of(*pid, tracker);
    }
    VEC_FREE(&pids);
    return error;
}
