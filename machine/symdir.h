// ELF files by build ID, whatever their names: those below the folders given with --symdir, and
// those that simpleperf has gathered in a binary_cache.
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/vec.h"

struct symdir_entry {
    struct build_id build_id;
    char *path;
};

typedef VEC(struct symdir_entry) symdir_index;

/** Adds the files below @folder, in the order of their names. Follows symbolic links. */
MUST_CHECK struct error *symdir_index_add(symdir_index *index, const char *folder);

/** Adds the files that @folder/build_id_list names. */
MUST_CHECK struct error *symdir_index_add_list(symdir_index *index, const char *folder);

void symdir_index_free(symdir_index *index);
