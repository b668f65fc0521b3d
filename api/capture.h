// What lies behind the public handle of a capture.
#pragma once

#include "export/archive/archive_reader.h"

struct etmscope_capture {
    struct capture *capture;
    struct arena strings; // copies of the caller's
    VEC(const char *) symdirs;
    char *folder; // where an archive was unpacked, or NULL
    const char *archive_name;
    const char *archive_folder; // below `folder`
    struct archive_contents archive;
    note_list archive_notes;
};
