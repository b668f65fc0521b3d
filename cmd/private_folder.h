// A temporary folder that only this user can enter, and that goes when the program does.
//
// A child process removes it as soon as the program lets go of a pipe, so even a crash or SIGKILL
// leaves nothing. At a normal end, and at a signal that can be caught, the program waits for that.
#pragma once

#include "base/error.h"

/** Makes it in @temp_dir, or else /var/tmp. Call it at most once, before any thread starts. */
MUST_CHECK struct error *private_folder_new(const char *temp_dir, char **path);

/** Removes the folder with all that is in it, and frees @path, which may be NULL. */
void private_folder_remove(char *path);
