#include "cmd/options.h"

#include "base/text.h"
#include "cmd/option_table.h"

#include <getopt.h>
#include <stdio.h>

enum {
    MAX_OPTIONS = 96,
    FIRST_LONG_CODE = 256, // getopt_long() gives this plus the option's place in the table
    HELP_COLUMN = 28,
};

struct options options_default(void)
{
    return (struct options){
        .capture.path = "perf.data",
        .itrace.wants_branches = true,
        .fields = field_choice_default(),
    };
}

void options_free(struct options *options)
{
    VEC_FREE(&options->symdirs);
    filter_free(&options->filter);
}

static int value_rule(const struct option_spec *spec)
{
    if (!spec->value_name)
        return no_argument;
    return spec->value_name[0] == '[' ? optional_argument : required_argument;
}

struct getopt_tables {
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS + 1];
};

static void fill_tables(struct getopt_tables *tables, unsigned groups)
{
    char *letter = stpcpy(tables->letters, "+:"); // stop at a word; report errors to us
    struct option *name = tables->names;
    for (size_t i = 0; i < option_spec_count && i < MAX_OPTIONS; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!(spec->group & groups))
            continue;
        *name++ = (struct option){spec->name, value_rule(spec), NULL, FIRST_LONG_CODE + (int)i};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && value_rule(spec) == required_argument)
            *letter++ = ':';
    }
}

static const struct option_spec *spec_of(int code, unsigned groups)
{
    if (code >= FIRST_LONG_CODE)
        return &option_specs[code - FIRST_LONG_CODE];
    for (size_t i = 0; i < option_spec_count; i++) {
        if (code && option_specs[i].letter == code && option_specs[i].group & groups)
            return &option_specs[i];
    }
    return NULL;
}

/** @word is all that was typed, such as "--call-graph=fp". */
static struct error *refuse(const char *word, unsigned groups, const char *who)
{
    if (word[1] != '-')
        return error_new(ERROR_USAGE, "%s has no option -%c; `%s --help` lists those it has", who,
                         optopt, who);
    char name[64];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct nearest_word nearest = {.typed = name};
    for (size_t i = 0; i < option_spec_count; i++) {
        if (option_specs[i].group & groups)
            nearest_word_consider(&nearest, option_specs[i].name);
    }
    if (nearest.word && nearest.distance == 0)
        return error_new(ERROR_USAGE, "--%s takes no value", name);
    if (nearest.word)
        return error_new(ERROR_USAGE, "%s has no option --%s; did you mean --%s?", who, name,
                         nearest.word);
    return error_new(ERROR_USAGE, "%s has no option --%s; `%s --help` lists those it has", who,
                     name, who);
}

static struct error *apply(struct options *options, const struct option_spec *spec,
                           const char *value)
{
    void *member = (char *)options + spec->offset;
    if (spec->set)
        return spec->set(options, value);
    if (spec->value_name)
        *(const char **)member = value;
    else
        *(bool *)member = true;
    return NULL;
}

struct error *options_parse(struct options *options, unsigned groups, const char *who, int argc,
                            char **argv, int *next)
{
    struct getopt_tables tables = {0};
    fill_tables(&tables, groups);
    optind = 0; // starts getopt afresh
    for (;;) {
        int at = optind ? optind : 1;
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        const char *word = argv[at];
        const struct option_spec *spec = spec_of(code == ':' ? optopt : code, groups);
        // An abbreviation that works today would break when a later version adds an option.
        if (!spec || (word[1] == '-' && strcspn(word + 2, "=") != strlen(spec->name)))
            return refuse(word, groups, who);
        if (code == ':')
            return error_new(ERROR_USAGE, "%s needs a value: --%s %s", word, spec->name,
                             spec->value_name);
        TRY(apply(options, spec, optarg));
    }
    *next = optind;
    return NULL;
}

static const char *group_heading(enum option_group group)
{
    switch (group) {
    case OPTIONS_CODE:
        return "Where the code is";
    case OPTIONS_FILTERS:
        return "Filters";
    case OPTIONS_DECODING:
        return "Decoding";
    case OPTIONS_GENERAL:
        return "General";
    default:
        return "Options";
    }
}

void options_write_help(unsigned groups, struct output *output)
{
    const char *heading = "";
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!(spec->group & groups))
            continue;
        if (strcmp(heading, group_heading(spec->group)) != 0) {
            heading = group_heading(spec->group);
            output_printf(output, "\n%s:\n", heading);
        }
        char names[64];
        int rule = value_rule(spec);
        snprintf(names, sizeof(names), "  %c%c%c --%s%s%s", spec->letter ? '-' : ' ',
                 spec->letter ? spec->letter : ' ', spec->letter ? ',' : ' ', spec->name,
                 rule == no_argument         ? ""
                 : rule == optional_argument ? "[="
                                             : " ",
                 rule == no_argument ? "" : spec->value_name + (rule == optional_argument));
        output_printf(output, "%-*s%s\n", HELP_COLUMN, names, spec->help);
    }
}
