#include "auxtrace/snapshot_ini.h"

#include "auxtrace/registers.h"
#include "auxtrace/snapshot_paths.h"

#define MAX_BYTES_IN_ALL (16 * MIB)

bool ini_entry_is_in(const struct ini_entry *entry, const char *section)
{
    return strcasecmp(entry->section, section) == 0;
}

const struct ini_entry *ini_find(const struct ini_file *file, const char *section, const char *key)
{
    VEC_FOR (entry, &file->entries) {
        if (ini_entry_is_in(entry, section) && strcasecmp(entry->key, key) == 0)
            return entry;
    }
    return NULL;
}

struct error *ini_require(const struct ini_file *file, const char *section, const char *key,
                          const struct ini_entry **entry)
{
    *entry = ini_find(file, section, key);
    if (*entry && *(*entry)->value)
        return NULL;
    return error_new(ERROR_FORMAT, "%s: a snapshot needs a value for %s= under [%s]; add it",
                     file->name, key, section);
}

struct error *ini_error(const struct ini_file *file, const struct ini_entry *entry,
                        const char *problem)
{
    return error_new(ERROR_FORMAT, "%s:%u: %s=%s: %s", file->name, entry->line, entry->key,
                     entry->value, problem);
}

struct error *ini_number(const struct ini_file *file, const struct ini_entry *entry,
                         uint64_t *number)
{
    if (entry && !c_number_parse(entry->value, number))
        return ini_error(file, entry, "not a number of up to 64 bits; write it as 0x1000 or 4096");
    return NULL;
}

struct error *snapshot_reader_find(const struct snapshot_reader *reader,
                                   const struct ini_file *file, const struct ini_entry *entry,
                                   const char **path, bool *is_missing)
{
    static const char *const problems[] = {
        [PATH_MISSING] = "the snapshot's folder has no such file; copy the whole folder",
        [PATH_OUTSIDE] = "the path leads outside the snapshot's folder; put the file inside it",
        [PATH_AMBIGUOUS] = "several files have this name in other letter cases; spell it exactly",
        [PATH_TOO_LONG] = "the path is too long; give the file a shorter one",
    };
    char found[PATH_MAX];
    enum path_outcome outcome = snapshot_path_find(reader->folder, entry->value, found);
    if (outcome == PATH_MISSING && is_missing)
        *is_missing = true;
    else if (outcome != PATH_FOUND)
        return ini_error(file, entry, problems[outcome]);
    TRY_ALLOC(*path = arena_copy(&reader->snapshot->storage, found, strlen(found)));
    return NULL;
}

struct error *snapshot_reader_load(struct snapshot_reader *reader, const char *path,
                                   struct ini_file *file)
{
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(path, reader->temp_dir, NULL, &source));
    TRY(ini_file_read(file, source, &reader->snapshot->storage));
    reader->bytes_loaded += source->size;
    if (reader->bytes_loaded > MAX_BYTES_IN_ALL)
        return error_new(ERROR_FORMAT,
                         "%s: the snapshot's .ini files pass the limit of %zu MiB in all; leave "
                         "some devices out",
                         path, MAX_BYTES_IN_ALL / MIB);
    return NULL;
}
