// The command line. One table of options drives both the parsing and the help.
#pragma once

#include "analysis/report.h"
#include "base/output.h"
#include "export/fields.h"
#include "timeline/itrace.h"

/** Each command takes some of these groups. */
enum option_group {
    OPTIONS_INPUT = 1 << 0,
    OPTIONS_CODE = 1 << 1,
    OPTIONS_DECODING = 1 << 2,
    OPTIONS_FILTERS = 1 << 3,
    OPTIONS_SCRIPT = 1 << 4,
    OPTIONS_REPORT = 1 << 5,
    OPTIONS_FORMAT = 1 << 6,
    OPTIONS_GENERAL = 1 << 7,
    OPTIONS_COMMON = OPTIONS_INPUT | OPTIONS_CODE | OPTIONS_DECODING | OPTIONS_GENERAL,
};

enum output_format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON
};

struct options {
    struct capture_options capture;
    VEC(const char *) symdirs;
    enum engine_kind engine;
    unsigned thread_count; // 0: one for each core
    struct itrace itrace;
    bool skips_trace;
    struct filter filter;
    const char *time_ranges; // they may be shares of the capture, so are parsed once it is open
    struct field_choice fields;
    bool shows_nanoseconds;
    struct sort_order order;
    enum output_format format;
    bool is_quiet;
    bool is_verbose;
    bool wants_help;
    bool wants_version;
};

struct options options_default(void);
void options_free(struct options *options);

/**
 * Parses the options of @groups from argv[1] up to the first other word, whose index goes to
 * @next. @who is the command, for messages.
 */
MUST_CHECK struct error *options_parse(struct options *options, unsigned groups, const char *who,
                                       int argc, char **argv, int *next);

void options_write_help(unsigned groups, struct output *output);
