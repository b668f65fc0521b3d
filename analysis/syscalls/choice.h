// Which system calls and other events the user has chosen with -e. A zeroed choice takes all.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <string.h>

struct name_pattern {
    char *glob;
    bool is_negated;
};

typedef VEC(struct name_pattern) name_choice;

/** Adds "open*,close". A "!" negates its pattern; before the first, as in perf, the whole list. */
MUST_CHECK struct error *name_choice_parse(name_choice *choice, const char *list);

/** No negated pattern matches @name, and another does, or there is no other. */
bool name_choice_takes(const name_choice *choice, const char *name);

/** Whether a pattern that is not negated matches @name. */
bool name_choice_asks_for(const name_choice *choice, const char *name);

/**
 * Fails, with the nearest name, at a pattern that matches no system call and none of @events.
 * With @events NULL, a pattern for tracepoints is not checked.
 */
MUST_CHECK struct error *name_choice_check(const name_choice *choice, const char *const *events,
                                           size_t event_count);

static inline bool name_pattern_is_for_tracepoints(const struct name_pattern *pattern)
{
    return strchr(pattern->glob, ':') != NULL;
}

void name_choice_free(name_choice *choice);
