// Unpacks an archive and says where its parts are. It knows what `etmscope archive`,
// `perf archive` and `perf archive --all` write.
#pragma once

#include "base/arena.h"
#include "base/notes.h"
#include "timeline/capture.h"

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

/**
 * Points @options at the archive's capture, and at its code wherever they name none. If both have a
 * build-id cache, @second_cache gets the archive's, for the caller to add to the symdirs.
 */
MUST_CHECK struct error *archive_contents_apply(const struct archive_contents *contents,
                                                struct capture_options *options,
                                                const char **second_cache);

/**
 * In @text, which it may move, turns each path of what archive_unpack() put into @folder into
 * @name:member. Without memory it leaves the text as it is.
 */
void archive_name_members(const char *folder, const char *name, char **text);

void archive_contents_free(struct archive_contents *contents);
