#include "cmd/options.h"

#include "base/text.h"
#include "cmd/lists.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MAX_OPTIONS = 96,
    FIRST_LONG_CODE = 256, // getopt_long() gives this plus the option's place in the list
    HELP_COLUMN = 28,
};

/** An option set laid flat, and in getopt's two forms. */
struct parser {
    const char *who;
    size_t count;
    const struct option_spec *specs[MAX_OPTIONS];
    void *targets[MAX_OPTIONS];
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS + 1];
};

void option_set_add(struct option_set *set, const struct option_group *group, void *target)
{
    set->members[set->count].group = group;
    set->members[set->count++].target = target;
}

static int value_rule(const struct option_spec *spec)
{
    if (!spec->value_name)
        return no_argument;
    return spec->value_name[0] == '[' ? optional_argument : required_argument;
}

static void parser_fill(struct parser *parser, const struct option_set *set)
{
    char *letter = stpcpy(parser->letters, "+:"); // stop at a word; report errors to us
    for (size_t member = 0; member < set->count; member++) {
        const struct option_group *group = set->members[member].group;
        for (size_t i = 0; i < group->count && parser->count < MAX_OPTIONS; i++) {
            const struct option_spec *spec = &group->specs[i];
            size_t at = parser->count++;
            parser->specs[at] = spec;
            parser->targets[at] = set->members[member].target;
            parser->names[at] =
                (struct option){spec->name, value_rule(spec), NULL, FIRST_LONG_CODE + (int)at};
            if (spec->letter)
                *letter++ = spec->letter;
            if (spec->letter && value_rule(spec) == required_argument)
                *letter++ = ':';
        }
    }
}

/** The place of the option that getopt calls @code, or the count of options. */
static size_t parser_find(const struct parser *parser, int code)
{
    if (code >= FIRST_LONG_CODE)
        return (size_t)(code - FIRST_LONG_CODE);
    size_t at = 0;
    while (at < parser->count && (!code || parser->specs[at]->letter != code))
        at++;
    return at;
}

/** @word is all that was typed, such as "--call-graph=fp". */
static struct error *refuse(const struct parser *parser, const char *word)
{
    const char *who = parser->who;
    if (word[1] != '-')
        return error_new(ERROR_USAGE, "%s has no option -%c; `%s --help` lists those it has", who,
                         optopt, who);
    char name[64];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct nearest_word nearest = {.typed = name};
    for (size_t i = 0; i < parser->count; i++)
        nearest_word_consider(&nearest, parser->specs[i]->name);
    if (nearest.word && strcmp(nearest.word, name) == 0)
        return error_new(ERROR_USAGE, "--%s takes no value", name);
    if (nearest.word)
        return error_new(ERROR_USAGE, "%s has no option --%s; did you mean --%s?", who, name,
                         nearest.word);
    return error_new(ERROR_USAGE, "%s has no option --%s; `%s --help` lists those it has", who,
                     name, who);
}

static struct error *apply(const struct option_spec *spec, void *target, const char *value)
{
    void *member = (char *)target + spec->offset;
    if (spec->set)
        return spec->set(target, value);
    if (spec->value_name)
        *(const char **)member = value;
    else
        *(bool *)member = true;
    return NULL;
}

/** @code is what getopt made of @word. */
static struct error *take_option(const struct parser *parser, int code, const char *word)
{
    size_t at = parser_find(parser, code == ':' ? optopt : code);
    const struct option_spec *spec = at < parser->count ? parser->specs[at] : NULL;
    // An abbreviation that works today would break when a later version adds an option.
    if (!spec || (word[1] == '-' && strcspn(word + 2, "=") != strlen(spec->name)))
        return refuse(parser, word);
    if (code == ':')
        return error_new(ERROR_USAGE, "%s needs a value: --%s %s", word, spec->name,
                         spec->value_name);
    return apply(spec, parser->targets[at], optarg);
}

struct error *option_set_parse(const struct option_set *set, int argc, char **argv, int *next)
{
    struct parser parser = {.who = set->who};
    parser_fill(&parser, set);
    optind = 0; // starts getopt afresh
    struct error *first = NULL;
    for (;;) {
        int word_at = optind ? optind : 1;
        int code = getopt_long(argc, argv, parser.letters, parser.names, NULL);
        if (code == -1)
            break;
        first = error_keep_first(first, take_option(&parser, code, argv[word_at]));
    }
    *next = optind;
    return first;
}

static void write_option_help(const struct option_spec *spec, struct output *output)
{
    char letter[] = "    ";
    if (spec->letter)
        snprintf(letter, sizeof(letter), "-%c, ", spec->letter);
    char names[64];
    if (value_rule(spec) == optional_argument)
        snprintf(names, sizeof(names), "%s--%s[=%s", letter, spec->name, spec->value_name + 1);
    else
        snprintf(names, sizeof(names), "%s--%s %s", letter, spec->name,
                 spec->value_name ? spec->value_name : "");
    output_printf(output, "  %-*s %s\n", HELP_COLUMN, names, spec->help);
}

void option_set_write_help(const struct option_set *set, struct output *output)
{
    for (size_t member = 0; member < set->count; member++) {
        const struct option_group *group = set->members[member].group;
        output_printf(output, "\n%s:\n", group->heading);
        for (size_t i = 0; i < group->count; i++)
            write_option_help(&group->specs[i], output);
    }
}

struct error *option_ignore(void *target, const char *value)
{
    (void)target;
    (void)value;
    return NULL;
}

struct error *option_number(const char *option, const char *value, uint64_t least, uint64_t most,
                            uint64_t *number)
{
    if (parse_whole_number(value, number) && *number >= least && *number <= most)
        return NULL;
    return error_new(ERROR_USAGE, "%s: '%s' is no number from %" PRIu64 " to %" PRIu64, option,
                     value, least, most);
}

struct error *option_percent(const char *option, const char *value, double *percent)
{
    char *end;
    *percent = strtod(value, &end);
    if (end == value || !isfinite(*percent) || *percent < 0 || (*end && strcmp(end, "%") != 0))
        return error_new(ERROR_USAGE, "%s: '%s' is no percentage, such as 2.5", option, value);
    return NULL;
}
