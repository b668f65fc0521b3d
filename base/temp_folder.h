// A temporary folder that only this user can enter.
#pragma once

#include "base/error.h"

/** Makes it in @temp_dir, or else /var/tmp. The caller frees @path. */
MUST_CHECK struct error *temp_folder_new(const char *temp_dir, char **path);

/** Removes the folder with all that is in it, and follows no link. */
void temp_folder_remove(const char *path);
