// Lets -i and --buildid-dir name archives: unpacks them, and points the options at what they held.
#pragma once

#include "cmd/shared_options.h"
#include "export/archive/archive_reader.h"

/** A zeroed one is empty. It must outlive the capture. */
struct unpacked_inputs {
    bool is_done;
    char *folder; // NULL if nothing was unpacked
    struct archive_contents input;
    struct archive_contents cache;
};

/** What the command line says of the code comes before what an archive holds. */
MUST_CHECK struct error *unpacked_inputs_make(struct unpacked_inputs *inputs,
                                              struct options *options);

/** Removes all that was unpacked. */
void unpacked_inputs_free(struct unpacked_inputs *inputs);
