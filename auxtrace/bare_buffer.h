// A bare trace buffer, from firmware or a probe. Nothing describes it but the user.
#pragma once

#include "auxtrace/registers.h"
#include "auxtrace/snapshot.h"

/** Zeroed: the input is not a bare buffer. */
struct bare_options {
    bool is_bare;
    enum framing framing;
    struct register_set registers;
    enum core_profile profile;
    bool is_described; // a register or the core was given
};

/** Takes NAME=VALUE. */
MUST_CHECK struct error *bare_options_set_register(struct bare_options *options,
                                                   const char *assignment);

MUST_CHECK struct error *bare_options_set_core(struct bare_options *options, const char *type);

/** Fails if the registers cannot be those of one unit. */
MUST_CHECK struct error *bare_options_describe_unit(const struct bare_options *options,
                                                    struct trace_unit *unit);

/** In frames, each trace ID with a sync point is a unit; their CPUs count from 0 in order of ID. */
MUST_CHECK struct error *bare_buffer_read(struct snapshot *snapshot, const char *path,
                                          const struct bare_options *options, const char *temp_dir,
                                          note_list *notes);
