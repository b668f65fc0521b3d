// The .ini files of a snapshot directory: opening them, and reading values of each kind.
// Every message names the file and line at fault.
#pragma once

#include "auxtrace/ini_file.h"
#include "auxtrace/snapshot.h"

struct snapshot_reader {
    struct snapshot *snapshot;
    const char *folder;
    const char *temp_dir;
    note_list *notes;
    uint64_t bytes_loaded;
};

bool ini_entry_is_in(const struct ini_entry *entry, const char *section);

/** The first entry with this key, or NULL. */
const struct ini_entry *ini_find(const struct ini_file *file, const char *section, const char *key);

MUST_CHECK struct error *ini_require(const struct ini_file *file, const char *section,
                                     const char *key, const struct ini_entry **entry);

/** Leaves @number as it is if @entry is NULL. */
MUST_CHECK struct error *ini_number(const struct ini_file *file, const struct ini_entry *entry,
                                    uint64_t *number);

/** An error that quotes @entry, and goes on with @problem. */
MUST_CHECK __attribute__((returns_nonnull)) struct error *
ini_error(const struct ini_file *file, const struct ini_entry *entry, const char *problem);

/**
 * The path of the file that @entry names, which lives as long as the snapshot. A missing file is
 * an error, unless @is_missing is given.
 */
MUST_CHECK struct error *snapshot_reader_find(const struct snapshot_reader *reader,
                                              const struct ini_file *file,
                                              const struct ini_entry *entry, const char **path,
                                              bool *is_missing);

MUST_CHECK struct error *snapshot_reader_load(struct snapshot_reader *reader, const char *path,
                                              struct ini_file *file);
