#include "machine/symdir.h"

#include "machine/search.h"
#include "machine/text_file.h"

#include <ctype.h>
#include <fts.h>
#include <string.h>

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *add_file(symdir_index *index, const char *path)
{
    AUTO(elf_file_free) struct elf_file *file = NULL;
    // Most files in such a folder are not ELF, and only modules are worth unpacking.
    error_free(strstr(path, ".ko.") ? elf_file_open_compressed(path, &file)
                                    : elf_file_open(path, &file));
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

/** A line is 0xBUILDID=relative/path. On Windows it has backslashes. */
static struct error *add_listed(symdir_index *index, const char *folder, char *line)
{
    uint8_t id[BUILD_ID_MAX_BYTES];
    size_t size = 0;
    line += strncasecmp(line, "0x", 2) == 0 ? 2 : 0;
    for (; size < sizeof(id) && isxdigit((uint8_t)line[0]) && isxdigit((uint8_t)line[1]); line += 2)
        id[size++] = (uint8_t)strtoul((char[]){line[0], line[1], '\0'}, NULL, 16);
    for (char *at = line; (at = strchr(at, '\\'));)
        *at = '/';
    if (*line++ != '=' || path_climbs(line))
        return NULL;
    struct symdir_entry entry = {.build_id = build_id_from_bytes(id, size)};
    TRY_ALLOC(VEC_RESERVE(index, 1) && asprintf(&entry.path, "%s/%s", folder, line) >= 0);
    index->items[index->count++] = entry;
    return NULL;
}

struct error *symdir_index_add_list(symdir_index *index, const char *folder)
{
    char *path = NULL;
    TRY_ALLOC(asprintf(&path, "%s/build_id_list", folder) >= 0);
    struct text_file list = {0};
    struct error *error = text_file_read(&list, path);
    for (char *line; !error && (line = text_file_next_line(&list));)
        error = add_listed(index, folder, line);
    text_file_free(&list);
    free(path);
    return error;
}

void symdir_index_free(symdir_index *index)
{
    VEC_FOR (entry, index)
        free(entry->path);
    VEC_FREE(index);
}
