#include "analysis/syscalls/choice.h"

#include "analysis/syscalls/abi.h"
#include "base/text.h"

#include <fnmatch.h>

struct error *name_choice_parse(name_choice *choice, const char *list)
{
    for (const char *at = list;; at++) {
        bool is_negated = *list == '!' || *at == '!';
        at += *at == '!';
        size_t length = strcspn(at, ",");
        if (!length)
            return error_new(ERROR_USAGE, "-e: '%s' has an empty name; write it as in open*,close",
                             list);
        char *glob = NULL;
        TRY_ALLOC(VEC_RESERVE(choice, 1) && (glob = strndup(at, length)));
        choice->items[choice->count++] = (struct name_pattern){glob, is_negated};
        at += length;
        if (!*at)
            return NULL;
    }
}

static bool matches(const struct name_pattern *pattern, const char *name)
{
    // So that the calls "*exit*" do not bring in sched:sched_process_exit.
    return name_pattern_is_for_tracepoints(pattern) == (strchr(name, ':') != NULL) &&
           fnmatch(pattern->glob, name, 0) == 0;
}

bool name_choice_asks_for(const name_choice *choice, const char *name)
{
    VEC_FOR (pattern, choice) {
        if (!pattern->is_negated && matches(pattern, name))
            return true;
    }
    return false;
}

bool name_choice_takes(const name_choice *choice, const char *name)
{
    bool takes_the_rest = true;
    VEC_FOR (pattern, choice) {
        if (pattern->is_negated && matches(pattern, name))
            return false;
        takes_the_rest &= pattern->is_negated;
    }
    return takes_the_rest || name_choice_asks_for(choice, name);
}

static struct error *check_pattern(const struct name_pattern *pattern, const char *const *events,
                                   size_t event_count)
{
    struct nearest_word nearest = {.typed = pattern->glob};
    for (size_t i = 0;; i++) {
        const char *name = i < event_count ? events[i] : abi_call_name_at(i - event_count);
        if (!name)
            break;
        if (matches(pattern, name))
            return NULL;
        nearest_word_consider(&nearest, name);
    }
    const char *what =
        name_pattern_is_for_tracepoints(pattern) ? "event of the capture" : "system call";
    if (nearest.word)
        return error_new(ERROR_USAGE, "-e: '%s' matches no %s; did you mean '%s'?", pattern->glob,
                         what, nearest.word);
    return error_new(ERROR_USAGE, "-e: '%s' matches no %s; `trace --summary` lists the calls made",
                     pattern->glob, what);
}

struct error *name_choice_check(const name_choice *choice, const char *const *events,
                                size_t event_count)
{
    VEC_FOR (pattern, choice) {
        bool is_by_number = fnmatch("syscall_*[0-9*]", pattern->glob, 0) == 0;
        if (!is_by_number && (events || !name_pattern_is_for_tracepoints(pattern)))
            TRY(check_pattern(pattern, events, events ? event_count : 0));
    }
    return NULL;
}

void name_choice_free(name_choice *choice)
{
    VEC_FOR (pattern, choice)
        free(pattern->glob);
    VEC_FREE(choice);
}
