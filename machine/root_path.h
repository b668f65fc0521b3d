// Paths in a copy of another machine's root folder. Its symbolic links were made for that machine,
// so one that is absolute leads to the copy's top, and none leads above it.
#pragma once

#include <limits.h>
#include <stdbool.h>

/**
 * Writes where @name, which need not exist, lies below @root once its links are followed.
 * False if the links go round in a circle or the path grows too long.
 */
bool root_path_resolve(const char *root, const char *name, char path[PATH_MAX]);
