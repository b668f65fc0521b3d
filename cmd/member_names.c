#include "cmd/member_names.h"

#include "export/archive/archive_reader.h"

#include <string.h>

struct unpacked_folder {
    char *path;
    char *name;
};

static VEC(struct unpacked_folder) folders;

struct error *member_names_add(const char *folder, const char *name)
{
    TRY_ALLOC(VEC_RESERVE(&folders, 1));
    struct unpacked_folder entry = {strdup(folder), strdup(name)};
    if (!entry.path || !entry.name) {
        free(entry.path);
        free(entry.name);
        return error_no_memory();
    }
    folders.items[folders.count++] = entry;
    return NULL;
}

void member_names_apply(char **text)
{
    VEC_FOR (folder, &folders)
        archive_name_members(folder->path, folder->name, text);
}
