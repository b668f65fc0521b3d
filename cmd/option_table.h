// Every option: its names, its help and what it sets.
#pragma once

#include "cmd/options.h"

struct option_spec {
    enum option_group group;
    char letter; // or 0
    const char *name;
    const char *value_name; // NULL if it takes none; in brackets if it may be left out
    const char *help;
    /** If there is no such function, the option sets the bool or the string at `offset`. */
    struct error *(*set)(struct options *options, const char *value);
    size_t offset;
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;
