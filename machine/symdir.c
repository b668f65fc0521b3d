#include "machine/symdir.h"

#include "machine/elf_file.h"

#include <fts.h>
#include <string.h>

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *add_file(symdir_index *index, const char *path)
{
    AUTO(elf_file_free) struct elf_file *file = NULL;
    error_free(elf_file_open(path, &file)); // most files in such a folder are not ELF
    if (!file)
        return NULL;
    TRY_ALLOC(VEC_PUSH(index, (struct symdir_entry){file->build_id, file->path}));
    file->path = NULL;
    return NULL;
}

struct error *symdir_index_add(symdir_index *index, const char *folder)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (!walk)
        return error_from_errno("cannot read %s", folder);
    struct error *error = NULL;
    for (const FTSENT *entry; !error && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            error = add_file(index, entry->fts_path);
    }
    fts_close(walk);
    return error;
}

void symdir_index_free(symdir_index *index)
{
    VEC_FOR (entry, index)
        free(entry->path);
    VEC_FREE(index);
}
