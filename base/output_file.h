// A file that appears whole or not at all. Bytes go to a temporary file beside the target, which
// takes the target's name on commit. Until then an older file of that name is untouched.
//
// "-" is standard output. That, a device and a named pipe are written directly, and may not seek.
#pragma once

#include "base/error.h"

struct output_file {
    int fd;           // write to it, but leave it open
    const char *name; // for messages
    bool is_direct;   // bytes arrive as they are written, and cannot be taken back
    char *target;
    char *temporary; // NULL while the temporary file has no name
};

/** @path must outlive the object. A link is followed; a folder is refused. */
MUST_CHECK struct error *output_file_open(const char *path, struct output_file **out);

/** Puts the file in place. The caller has checked its own writes, and still frees the object. */
MUST_CHECK struct error *output_file_commit(struct output_file *file);

/** Abandons a file that was not committed. */
void output_file_free(struct output_file *file);
DEFINE_AUTO(output_file_free, output_file)

/**
 * Whether a file written to @path would replace the input, or a file in it if that is a folder.
 * @input_path may be NULL, or "-" for standard input.
 */
bool output_would_replace(const char *path, const char *input_path);
