// A command of the program. Each has a file of its own, with its options and what they set.
#pragma once

#include "cmd/session.h"

struct command {
    const char *name;
    const char *summary;     // one line
    const char *description; // for its own help
    const char *examples;
    void (*write_more_help)(struct output *output); // may be NULL

    unsigned shared_groups;
    struct option_group own_options;       // whose target is the settings
    size_t settings_size;                  // they start as zeros
    void (*free_settings)(void *settings); // what they hold; may be NULL
    const char *operand_name;              // such as "SYMBOL" or "FILE..."; NULL if it takes none

    struct error *(*run)(struct session *session, void *settings);
    /** Called in place of `run` if the command line is wrong. May be NULL. */
    void (*on_wrong_usage)(struct session *session, void *settings, const struct error *cause);
};

extern const struct command report_command;
extern const struct command script_command;
extern const struct command info_command;
extern const struct command trace_command;
extern const struct command annotate_command;
extern const struct command export_command;
extern const struct command check_command;
extern const struct command dump_command;
extern const struct command inject_command;
extern const struct command archive_command;
extern const struct command merge_command;
extern const struct command record_command;
extern const struct command guest_command;
