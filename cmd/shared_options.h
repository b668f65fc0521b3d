// The options that several commands take.
#pragma once

#include "cmd/live_options.h"
#include "timeline/filter.h"
#include "timeline/itrace.h"

enum shared_group {
    OPTIONS_INPUT = 1 << 0,
    OPTIONS_DUMPS = 1 << 1, // snapshots and bare buffers
    OPTIONS_CODE = 1 << 2,
    OPTIONS_FILTERS = 1 << 3,
    OPTIONS_DECODING = 1 << 4,
    OPTIONS_GENERAL = 1 << 5,
    OPTIONS_LIVE = 1 << 8, // its --pid takes the place of the filter's
    OPTIONS_COMMON =
        OPTIONS_INPUT | OPTIONS_DUMPS | OPTIONS_CODE | OPTIONS_DECODING | OPTIONS_GENERAL,
};

struct options {
    struct capture_options capture;
    bool has_input; // by -i, not by default
    VEC(const char *) symdirs;
    enum engine_kind engine;
    unsigned thread_count; // 0: one for each core
    struct itrace itrace;
    struct filter filter;
    struct live_options live;
    const char *time_ranges; // they may be shares of the capture, so are parsed once it is open
    bool is_quiet;
    bool is_verbose;
    bool wants_help;
    bool wants_version;
};

struct options options_default(void);
void options_free(struct options *options);

/** Whether the input is a counts file, not a capture. */
bool options_name_counts_file(const struct options *options);

/** Whether writing to @path would replace one of the inputs. */
bool options_would_lose_input(const struct options *options, const char *path);

/** An error about @what if there is more than one -i. */
MUST_CHECK struct error *options_require_one_input(const struct options *options, const char *what);

/** Adds the shared_group bits of @groups to @set, to be parsed into @options. */
void options_offer(struct options *options, unsigned groups, struct option_set *set);
