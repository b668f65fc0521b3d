#include "machine/search_paths.h"

#include "machine/root_path.h"

#include <sys/stat.h>
#include <unistd.h>

static struct error *require_folder(const char *option, const char *path)
{
    struct stat status;
    if (!path)
        return NULL;
    if (stat(path, &status) != 0)
        return error_from_errno("%s %s", option, path);
    return S_ISDIR(status.st_mode) ? NULL
                                   : error_new(ERROR_USAGE, "%s %s: not a folder", option, path);
}

static struct error *require_access(const char *option, const char *path, int mode)
{
    return !path || access(path, mode) == 0 ? NULL : error_from_errno("%s %s", option, path);
}

struct error *search_paths_check(const struct search_paths *search)
{
    TRY(require_access("--buildid-dir", search->buildid_dir, F_OK));
    TRY(require_folder("--symfs", search->symfs));
    for (size_t i = 0; i < search->symdir_count; i++)
        TRY(require_folder("--symdir", search->symdirs[i]));
    TRY(require_access("--kallsyms", search->kallsyms, R_OK));
    return require_access("--guestkallsyms", search->guest_kallsyms, R_OK);
}

struct error *search_paths_check_vmlinux(const struct search_paths *search)
{
    char inside[PATH_MAX];
    if (search->vmlinux && search->symfs &&
        root_path_resolve(search->symfs, search->vmlinux, inside) && access(inside, F_OK) == 0)
        return NULL;
    return require_access("--vmlinux", search->vmlinux, F_OK);
}
