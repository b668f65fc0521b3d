// Finds the files that a snapshot names. Snapshots are often made on Windows, so a path may have
// backslashes, and a letter case that is not the file's. Of an absolute path, only the last part
// counts.
#pragma once

#include "base/error.h"

#include <limits.h>

enum path_outcome {
    PATH_FOUND,
    PATH_MISSING,   // or not a plain file
    PATH_OUTSIDE,   // it climbs out of the folder
    PATH_AMBIGUOUS, // no name is exact, and several differ from it in letter case only
    PATH_TOO_LONG,
};

/** Looks for @name below @folder. @path gets where it is, or for PATH_MISSING where it is not. */
enum path_outcome snapshot_path_find(const char *folder, const char *name, char path[PATH_MAX]);
