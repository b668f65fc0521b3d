// Unpacks a tar file that nobody vouches for, so that no path in it leads out of one folder.
//
// No member is written through a link or above the folder. The only symbolic links made are those
// of a build-id cache: from below .build-id to elsewhere in the folder. Whatever else is no plain
// file, folder or hard link is skipped, with a note. Owners, modes and times are ignored.
#pragma once

#include "auxtrace/source.h"
#include "base/notes.h"

#define BUILD_ID_LINKS ".build-id"

enum {
    UNPACK_MAX_ENTRIES = 100000, // files, folders and links
    UNPACK_MAX_PATH_BYTES = 2048,
    UNPACK_MAX_DEPTH = 64,
};

/** Whether a file that begins with @bytes is a tar file, or compressed and so perhaps one. */
bool unpack_recognises_start(const uint8_t *bytes, size_t size);

/** The same for the plain file at @path. */
bool unpack_recognises(const char *path);

/** Whether unpacking would keep a member called @path. */
bool unpack_accepts_path(const char *path);

/** What may still be unpacked. An archive shares it with those inside it. */
struct unpack_budget {
    uint64_t bytes;
    size_t entries;
};

struct unpack_budget unpack_budget_for(uint64_t archive_bytes);

/** Paths from the folder, or NULL. The caller frees them, even after an error. */
struct unpack_finds {
    char *capture; // the first file that begins as perf.data does
    char *tarball; // the first in the top folder with ".tar" in its name
};

/** Makes @folder, which must not exist, and unpacks @source into it. */
MUST_CHECK struct error *unpack_tarball(const struct source *source, const char *folder,
                                        struct unpack_budget *budget, note_list *notes,
                                        struct unpack_finds *finds);
