#include "base/temp_folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_OPEN_FOLDERS = 16
};

const char *temp_folder_parent(const char *temp_dir)
{
    return temp_dir && *temp_dir ? temp_dir : "/var/tmp"; // a board's /tmp is often RAM
}

struct error *temp_folder_new(const char *temp_dir, char **path)
{
    const char *parent = temp_folder_parent(temp_dir);
    char *made;
    TRY_ALLOC(asprintf(&made, "%s/etmscope-XXXXXX", parent) >= 0);
    if (mkdtemp(made)) {
        *path = made;
        return NULL;
    }
    struct error *error =
        error_from_errno("cannot make a temporary folder in %s (TMPDIR names another)", parent);
    free(made);
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void temp_folder_remove(const char *path)
{
    nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
