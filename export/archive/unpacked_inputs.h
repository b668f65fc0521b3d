// Lets a capture's path and its build-id folder name archives: unpacks them, and points the options
// at what they held. The program and the API both open their input through this.
#pragma once

#include "export/archive/archive_reader.h"

struct unpacked_archive {
    const char *name;
    char *folder; // NULL if there is no such archive
    struct archive_contents contents;
};

enum unpacked_role {
    UNPACKED_CACHE,
    UNPACKED_INPUT,
    UNPACKED_ROLE_COUNT
};

/** A zeroed one is empty. It must outlive the capture. */
struct unpacked_inputs {
    char *folder; // that holds all of it, or NULL. The caller removes and frees it
    struct unpacked_archive archives[UNPACKED_ROLE_COUNT];
    VEC(const char *) symdirs;
    note_list notes;
};

typedef struct error *folder_maker_fn(const char *temp_dir, char **path);

/**
 * Fails if a place that @options name for code is not there. What they say of the code comes
 * before what an archive holds.
 */
MUST_CHECK struct error *unpacked_inputs_make(struct unpacked_inputs *inputs,
                                              folder_maker_fn *make_folder,
                                              struct capture_options *options);

/** In @text, which it may move, turns the path of each unpacked file into ARCHIVE:member. */
void unpacked_inputs_name_members(const struct unpacked_inputs *inputs, char **text);

void unpacked_inputs_free(struct unpacked_inputs *inputs);
