// Names for the files of one folder, made from text in a capture. None can lead out of the folder,
// be hidden, read as an option, or equal another where the file system ignores case.
#pragma once

#include "base/names.h"

/** A zeroed one has given no names. */
struct file_names {
    struct names folded; // in lower case
    struct table taken;
};

/** The path of a new file in @folder, which the caller frees; NULL if there is no memory. */
char *file_names_make(struct file_names *names, const char *folder, const char *text,
                      const char *extension);

void file_names_free(struct file_names *names);
