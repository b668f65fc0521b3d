// A temporary folder that only this user can enter.
#pragma once

#include "base/error.h"

/** @temp_dir, or if that is NULL or empty, /var/tmp. */
const char *temp_folder_parent(const char *temp_dir);

/** Makes it in that parent. The caller frees @path. */
MUST_CHECK struct error *temp_folder_new(const char *temp_dir, char **path);

/** Removes the folder with all that is in it, and follows no link. */
void temp_folder_remove(const char *path);
