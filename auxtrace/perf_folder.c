#include "auxtrace/perf_folder.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define PART_PREFIX PERF_FOLDER_MAIN_FILE "."

enum {
    MAX_PARTS = 4096
};

/** Only a plain file, since opening a named pipe could wait for ever. */
static struct error *open_member(const char *folder, const char *name, struct source **out)
{
    char *path;
    TRY_ALLOC(asprintf(&path, "%s/%s", folder, name) >= 0);
    struct stat status;
    struct error *error = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                              ? source_open(path, NULL, NULL, out)
                              : error_new(ERROR_FORMAT,
                                          "%s is a folder, but not a perf.data directory or a "
                                          "snapshot: it holds no file called "
                                          "%s or snapshot.ini. Give -i what `perf record` wrote, "
                                          "or an archive as it is, not unpacked",
                                          folder, name);
    free(path);
    return error;
}

struct error *perf_folder_open_main(const char *path, struct source **out)
{
    return open_member(path, PERF_FOLDER_MAIN_FILE, out);
}

static int is_part(const struct dirent *entry)
{
    if (strncmp(entry->d_name, PART_PREFIX, strlen(PART_PREFIX)) != 0)
        return false;
    const char *number = entry->d_name + strlen(PART_PREFIX);
    return *number && number[strspn(number, "0123456789")] == '\0';
}

static struct error *open_parts(struct perf_folder *folder, struct dirent **entries, size_t count,
                                note_list *notes)
{
    if (count > MAX_PARTS)
        return error_new(ERROR_FORMAT, "%s holds %zu data files; the limit is %d", folder->path,
                         count, MAX_PARTS);
    TRY_ALLOC(VEC_RESERVE(&folder->parts, count));
    unsigned long expected = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned long number = strtoul(entries[i]->d_name + strlen(PART_PREFIX), NULL, 10);
        if (number > expected)
            notes_add(notes, "%s lacks " PART_PREFIX "%lu, so some CPU's records are missing",
                      folder->path, expected);
        expected = number + 1;
        TRY(open_member(folder->path, entries[i]->d_name, &folder->parts.items[i]));
        folder->parts.count++;
    }
    return NULL;
}

static struct error *find_kcore_dir(struct perf_folder *folder)
{
    char *path;
    TRY_ALLOC(asprintf(&path, "%s/kcore_dir", folder->path) >= 0);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        folder->kcore_dir = path;
    else
        free(path);
    return NULL;
}

struct error *perf_folder_read(struct perf_folder *folder, char *path, note_list *notes)
{
    TRY_ALLOC(folder->path = path);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_part, versionsort);
    if (count < 0)
        return error_from_errno("cannot read %s", path);
    struct error *error = open_parts(folder, entries, (size_t)count, notes);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return error ? error : find_kcore_dir(folder);
}

void perf_folder_free(struct perf_folder *folder)
{
    VEC_FOR (part, &folder->parts)
        source_free(*part);
    VEC_FREE(&folder->parts);
    free(folder->kcore_dir);
    free(folder->path);
}
