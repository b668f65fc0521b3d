// Chooses what goes into an archive, and where, so that the same search finds it again there.
// It takes only files that the machine has accepted, so never one with another build ID.
#pragma once

#include "timeline/capture.h"

/** One of the last four members says where its bytes come from. */
struct archive_item {
    const char *path;                   // in the archive
    const struct image_identity *image; // whose code it is, or NULL
    const struct source *source;
    const struct elf_file *elf;
    const char *file;    // to be opened when its turn comes
    const char *same_as; // an earlier item's path
};

/** A zeroed one is empty. It borrows from the capture. */
struct archive_plan {
    const struct capture *capture;
    VEC(struct archive_item) items;
    VEC(struct image *) missing; // files that ran, but were not found
    note_list notes;             // what else had to be left out

    struct names paths;
    struct table taken; // paths, and missing images
};

/** @capture was read from perf.data. */
MUST_CHECK struct error *archive_plan_make(struct archive_plan *plan,
                                           const struct capture *capture);

/** Says that code of @image, which may be NULL, ran. */
MUST_CHECK struct error *archive_plan_note_use(struct archive_plan *plan, struct image *image);

void archive_plan_free(struct archive_plan *plan);
