// Unpacks an archive and says where its parts are. It knows what `etmscope archive`,
// `perf archive` and `perf archive --all` write.
#pragma once

#include "base/arena.h"
#include "base/notes.h"
#include "machine/finder.h"

/** A zeroed one is empty. A path is NULL where the archive has no such part. */
struct archive_contents {
    const char *capture;
    const char *capture_name; // for messages
    struct search_paths search;
    struct arena storage;
};

/** Unpacks @path into @folder, which it makes. The caller removes that, even after an error. */
MUST_CHECK struct error *archive_unpack(const char *path, const char *folder, const char *temp_dir,
                                        note_list *notes, struct archive_contents *contents);

void archive_contents_free(struct archive_contents *contents);
