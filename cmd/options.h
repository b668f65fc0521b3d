// Parses a command line by tables of options, which also make the help.
#pragma once

#include "base/choice.h"
#include "base/output.h"

struct option_spec {
    char letter; // or 0
    const char *name;
    const char *value_name; // NULL if it takes none; in brackets if it may be left out
    const char *help;
    /** Without this function, the option sets the bool or the string at `offset` in the target. */
    struct error *(*set)(void *target, const char *value);
    size_t offset;
};

/** For the last two members of an option_spec. */
#define SETS(tag, member) NULL, offsetof(struct tag, member)
#define CALLS(function) function, 0

struct option_group {
    const char *heading;
    const struct option_spec *specs;
    size_t count;
};

#define OPTION_GROUP(heading, specs)                                                               \
    {                                                                                              \
        heading, specs, ARRAY_SIZE(specs)                                                          \
    }

enum {
    MAX_OPTION_GROUPS = 10
};

/** The options that one command takes, and what each group of them sets. */
struct option_set {
    const char *who; // the command, for messages
    struct {
        const struct option_group *group;
        void *target;
    } members[MAX_OPTION_GROUPS];
    size_t count;
};

void option_set_add(struct option_set *set, const struct option_group *group, void *target);

/**
 * Parses from argv[1] up to the first word that is no option, whose index goes to @next. It goes on
 * past a mistake, and returns the first.
 */
MUST_CHECK struct error *option_set_parse(const struct option_set *set, int argc, char **argv,
                                          int *next);

void option_set_write_help(const struct option_set *set, struct output *output);

/** A setter for an option that is accepted because perf has it. */
struct error *option_ignore(void *target, const char *value);

/** A number that is not negative, with or without a per cent sign. */
MUST_CHECK struct error *option_percent(const char *option, const char *value, double *percent);

/** A whole number from @least to @most. */
MUST_CHECK struct error *option_number(const char *option, const char *value, uint64_t least,
                                       uint64_t most, uint64_t *number);
