// One .ini file, however it was saved: with any line ends, a BOM, as UTF-16, indented, with
// comments after values or quotes round them. Names are compared without regard to letter case.
#pragma once

#include "auxtrace/source.h"
#include "base/arena.h"

struct ini_entry {
    const char *section;
    const char *key;
    const char *value;
    unsigned line;
};

/** A zeroed one is empty. */
struct ini_file {
    const char *name;              // for messages
    VEC(struct ini_entry) entries; // in file order; a key may repeat
};

/** Replaces the entries of @file. Their strings go to @storage. */
MUST_CHECK struct error *ini_file_read(struct ini_file *file, const struct source *source,
                                       struct arena *storage);

static inline void ini_file_free(struct ini_file *file)
{
    VEC_FREE(&file->entries);
}
