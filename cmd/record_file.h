// The file that `record` writes. Unlike other output it has its name from the start, so that it can
// be read after SIGUSR1, and only its owner may read it. An earlier file is kept as FILE.old.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct record_file {
    const char *path;
    FILE *stream;
    bool is_new;    // not a device, or the target of a link
    char *old_path; // where the earlier file went, or NULL
};

/** @file must be zeroed. If this fails, abandon it. */
MUST_CHECK struct error *record_file_open(struct record_file *file, const char *path);

/** If this fails, it has abandoned the file. */
MUST_CHECK struct error *record_file_close(struct record_file *file);

/** For a recording that never began, or that could not be written whole: puts the earlier file
 * back. */
void record_file_abandon(struct record_file *file);
