// Writes a profile in the text that AutoFDO, BOLT or llvm-profgen reads. All three take addresses
// in bare hex and the address of a run's last instruction as its end, and none allows a comment.
#pragma once

#include "analysis/code/profile.h"
#include "base/output.h"

enum profile_format {
    FORMAT_AUTOFDO,
    FORMAT_BOLT,
    FORMAT_LLVM,
};

/** The base that the format's tool expects. */
struct address_base profile_format_base(enum profile_format format);

void profile_write(const struct profile *profile, enum profile_format format,
                   struct output *output);
