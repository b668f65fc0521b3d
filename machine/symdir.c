#include "machine/symdir.h"

#include "base/table.h"
#include "machine/search.h"
#include "machine/text_file.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// Not fts(3): on 32-bit machines glibc's takes a folder with 64-bit inodes or offsets for empty.
struct walk {
    VEC(char *) waiting;       // paths, the next one last
    struct table folders_seen; // links may lead round in a circle
};

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_member(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/** A folder that cannot be read counts as empty. */
static struct error *queue_members(struct walk *walk, const char *folder)
{
    struct dirent **members = NULL;
    int count = scandir(folder, &members, is_member, compare_names);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool has_room = count <= 0 || VEC_RESERVE(&walk->waiting, (size_t)count);
    while (count-- > 0) {
        char *path = NULL;
        has_room =
            has_room && asprintf(&path, "%s%s%s", folder, slash, members[count]->d_name) >= 0;
        if (has_room)
            walk->waiting.items[walk->waiting.count++] = path;
        free(members[count]);
    }
    free(members);
    return has_room ? NULL : error_no_memory();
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

static struct error *visit(symdir_index *index, struct walk *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (S_ISREG(status.st_mode))
        return add_file(index, path);
    if (!S_ISDIR(status.st_mode) ||
        table_get_number(&walk->folders_seen, status.st_dev, status.st_ino))
        return NULL;
    TRY_ALLOC(table_put_number(&walk->folders_seen, status.st_dev, status.st_ino, 1));
    return queue_members(walk, path);
}

struct error *symdir_index_add(symdir_index *index, const char *folder)
{
    struct walk walk = {0};
    struct error *error = visit(index, &walk, folder);
    while (walk.waiting.count) {
        char *path = walk.waiting.items[--walk.waiting.count];
        if (!error)
            error = visit(index, &walk, path);
        free(path);
    }
    VEC_FREE(&walk.waiting);
    table_free(&walk.folders_seen);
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
