// The text of the source files that DWARF names. A file is read when it is first asked for: from
// below --symfs, which its name cannot lead out of, or else from its own path.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

#include <limits.h>

struct source_file {
    VEC(const char *) lines; // none if it is missing, or larger than 16 MiB
};

/** A zeroed one, with its `symfs`, is ready. */
struct source_texts {
    const char *symfs; // may be NULL
    VEC(struct source_file *) files;
    struct table by_name;
    struct arena storage;
};

/** @name is the `file` of a source_place. */
MUST_CHECK struct error *source_texts_find(struct source_texts *texts, const char *name,
                                           const struct source_file **out);

void source_texts_free(struct source_texts *texts);

/** Line @number, from 1, unescaped and without its end; or NULL. */
static inline const char *source_file_line(const struct source_file *file, uint32_t number)
{
    return number >= 1 && number <= file->lines.count ? file->lines.items[number - 1] : NULL;
}

/** Where the file called @name is. False, with @name as the @path, if it is in neither place. */
bool source_path_find(const char *symfs, const char *name, char path[PATH_MAX]);

/** Takes "." and "NAME/.." out of @path, so that ".." is left only at a relative one's start. */
void path_simplify(char *path);
