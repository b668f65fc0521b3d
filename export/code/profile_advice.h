// What to run on a profile, and what would go wrong. The tools that read profiles fail silently:
// given the wrong kind of binary or address, they write an empty result and exit with 0.
#pragma once

#include "export/code/profile_text.h"

struct written_profile {
    const struct binary *binary;
    enum profile_format format;
    struct address_base base;
    const char *path;
};

/** Adds the commands that take the profile further, quoted for a shell. */
MUST_CHECK struct error *profile_add_commands(const struct written_profile *profile,
                                              note_list *notes);

/** Adds the traps that apply to this binary. */
void profile_add_warnings(const struct written_profile *profile, const struct tally *tally,
                          note_list *notes);

/** Adds a warning if trace was lost, which may have been of any binary. */
void profile_warn_of_lost_trace(const struct tally *tally, note_list *notes);
