// A command of the program. Each has a file of its own.
#pragma once

#include "cmd/session.h"

struct command {
    const char *name;
    const char *summary;     // one line
    const char *description; // for its own help
    const char *examples;
    unsigned option_groups;
    void (*write_more_help)(struct output *output); // may be NULL
    struct error *(*run)(struct session *session);
};

extern const struct command report_command;
extern const struct command script_command;
extern const struct command info_command;
