// What `script` is asked to print.
#pragma once

#include "cmd/command.h"
#include "export/script/fields.h"
#include "timeline/filter.h"

struct script_settings {
    struct field_choice fields;
    bool has_fields;
    bool shows_nanoseconds;
    bool is_relative;
    bool is_delta;
    bool skips_trace;
    bool shows_switches;
    bool shows_losses;
    bool wants_every_instruction;

    bool wants_calls;
    bool wants_returns;
    name_list graph_functions;
    uint64_t max_stack;  // 0: the default
    uint64_t last_count; // of branches; 0 for all samples
    bool is_per_cpu;
};

/** The capture is open; these do the rest. */
MUST_CHECK struct error *script_print_samples(struct session *session,
                                              const struct script_settings *settings);
MUST_CHECK struct error *script_print_endings(struct session *session,
                                              const struct script_settings *settings);
