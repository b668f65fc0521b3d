#include "timeline/itrace.h"

#include "timeline/sample.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

enum {
    DEFAULT_PERIOD = 100000,
    DEFAULT_HISTORY = 64,
    DEFAULT_STACK_DEPTH = 16,
    MAX_ENTRIES = 1024
};

static const struct unit {
    const char *suffix;
    enum period_unit unit;
    uint64_t factor;
} units[] = {
    {"i", PERIOD_INSTRUCTIONS, 1},       {"t", PERIOD_TICKS, 1},
    {"ns", PERIOD_NANOSECONDS, 1},       {"us", PERIOD_NANOSECONDS, 1000},
    {"ms", PERIOD_NANOSECONDS, 1000000},
};

/** Leaves @number as it is if no digit comes next. False if it is too large. */
static bool read_number(const char **at, uint64_t *number)
{
    if (!isdigit((unsigned char)**at))
        return true;
    char *end;
    errno = 0;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return errno == 0;
}

static struct error *parse_period(const char **at, struct itrace *itrace)
{
    itrace->wants_instructions = true;
    itrace->period = DEFAULT_PERIOD;
    itrace->unit = PERIOD_INSTRUCTIONS;
    const char *start = *at;
    bool fits = read_number(at, &itrace->period);
    for (size_t i = 0; *at > start && i < ARRAY_SIZE(units); i++) {
        size_t length = strlen(units[i].suffix);
        if (strncmp(*at, units[i].suffix, length) == 0) {
            *at += length;
            itrace->unit = units[i].unit;
            fits &= !__builtin_mul_overflow(itrace->period, units[i].factor, &itrace->period);
            break;
        }
    }
    if (!fits || itrace->period > INT64_MAX)
        return error_new(ERROR_USAGE, "--itrace: the period %.*s is too large", (int)(*at - start),
                         start);
    if (itrace->period == 0) { // perf's way of asking for every instruction
        itrace->period = 1;
        itrace->unit = PERIOD_INSTRUCTIONS;
    }
    return NULL;
}

/** @size holds the default. */
static struct error *parse_size(const char **at, uint64_t size, uint32_t *out)
{
    char letter = (*at)[-1];
    if (!read_number(at, &size) || size < 1 || size > MAX_ENTRIES)
        return error_new(ERROR_USAGE, "--itrace: %c takes a number from 1 to %d", letter,
                         MAX_ENTRIES);
    *out = (uint32_t)size;
    return NULL;
}

static struct error *parse_letter(const char **at, struct itrace *itrace)
{
    char letter = *(*at)++;
    switch (letter) {
    case 'i':
        return parse_period(at, itrace);
    case 'l':
        return parse_size(at, DEFAULT_HISTORY, &itrace->history_size);
    case 'g':
        return parse_size(at, DEFAULT_STACK_DEPTH, &itrace->stack_depth);
    case 'b':
        itrace->wants_branches = true;
        return NULL;
    case 'c':
    case 'r':
        itrace->wants_branches = true;
        itrace->branch_filter |=
            letter == 'c' ? BRANCH_CALL | BRANCH_TRACE_END : BRANCH_RETURN | BRANCH_TRACE_BEGIN;
        return NULL;
    case 'e':
        itrace->wants_gaps = true;
        return NULL;
    case 'T':
    case 'Z':
        itrace->timestamps = letter == 'T' ? TIMESTAMPS_ARE_VIRTUAL : TIMESTAMPS_IGNORED;
        return NULL;
    case ',':
    case ' ':
        return NULL;
    default:
        return error_new(
            ERROR_USAGE,
            "--itrace: '%c' is not supported; etmscope has i<N>[i|ns|us|ms|t], b, c, r, "
            "e, g[N], l[N], T and Z",
            letter);
    }
}

struct error *itrace_parse(const char *text, struct itrace *itrace)
{
    *itrace = (struct itrace){0};
    for (const char *at = text; *at;)
        TRY(parse_letter(&at, itrace));
    if (strchr(text, 'T') && strchr(text, 'Z'))
        return error_new(ERROR_USAGE, "--itrace: T trusts timestamps and Z ignores them; give one");
    if (itrace->history_size && !itrace->wants_instructions)
        return error_new(ERROR_USAGE,
                         "--itrace: l adds branch history to instruction samples; ask for those "
                         "too, as in i1000il");
    itrace->wants_branches |= !itrace->wants_instructions && !itrace->wants_gaps;
    return NULL;
}
