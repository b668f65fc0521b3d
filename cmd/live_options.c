#include "cmd/live_options.h"

#include <math.h>
#include <strings.h>

#define BUFFER_LEAST_BYTES (8 * KIB)
#define BUFFER_MOST_BYTES (1024 * MIB)

struct unit {
    const char *suffix;
    double size;
};

/** @units end with a NULL suffix. False unless @text is a number with one of them, in range. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t least,
                           uint64_t most, uint64_t *quantity)
{
    char *end = NULL;
    double number = strtod(text, &end);
    while (units->suffix && strcasecmp(end, units->suffix) != 0)
        units++;
    number *= units->size;
    if (end == text || !isfinite(number) || number < (double)least || number > (double)most)
        return false;
    *quantity = (uint64_t)number;
    return true;
}

static struct error *set_drain_period(void *target, const char *value)
{
    static const struct unit units[] = {{"", 1}, {"ms", 1}, {"s", 1000}, {NULL, 0}};
    uint64_t period = 0;
    if (!parse_quantity(value, units, DRAIN_PERIOD_LEAST_MS, DRAIN_PERIOD_MOST_MS, &period))
        return error_new(ERROR_USAGE, "--drain-period takes a time from 1ms to 60s, not '%s'",
                         value);
    ((struct live_options *)target)->drain_period_ms = (unsigned)period;
    return NULL;
}

static struct error *set_buffer_size(void *target, const char *value)
{
    static const struct unit units[] = {
        {"", 1}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}, {NULL, 0}};
    struct live_options *options = target;
    if (!parse_quantity(value, units, BUFFER_LEAST_BYTES, BUFFER_MOST_BYTES,
                        &options->controller.buffer_bytes))
        return error_new(ERROR_USAGE, "--buffer-size takes a size from 8K to 1G, not '%s'", value);
    return NULL;
}

static struct error *set_page_quota(void *target, const char *value)
{
    uint64_t pages = 0;
    TRY(option_number("--page-quota", value, 1, INT32_MAX, &pages));
    ((struct live_options *)target)->controller.page_quota = (size_t)pages;
    return NULL;
}

static struct error *add_pids(void *target, const char *value)
{
    struct live_options *options = target;
    for (const char *at = value;;) {
        char *end = NULL;
        long long pid = strtoll(at, &end, 10);
        if (pid <= 0 || pid > INT32_MAX || (*end && *end != ','))
            return error_new(ERROR_USAGE, "-p takes process IDs, such as 41,42, not '%s'", value);
        if (options->pid_count == MAX_LIVE_PIDS)
            return error_new(ERROR_USAGE, "-p takes at most %d processes; use -G or -a",
                             MAX_LIVE_PIDS);
        options->pids[options->pid_count++] = (int32_t)pid;
        if (!*end)
            return NULL;
        at = end + 1;
    }
}

struct error *live_options_refuse_buffering(const struct live_options *options)
{
    const char *given = options->drain_period_ms           ? "--drain-period"
                        : options->controller.buffer_bytes ? "--buffer-size"
                        : options->controller.page_quota   ? "--page-quota"
                                                           : NULL;
    return given ? error_new(ERROR_USAGE, "%s is for a live run, not for a capture", given) : NULL;
}

static const struct option_spec specs[] = {
    {'p', "pid", "PID,...", "these processes, and all that they start", CALLS(add_pids)},
    {'a', "all-cpus", NULL, "every task of the machine",
     SETS(live_options, controller.is_system_wide)},
    {'G', "cgroup", "PATH", "the tasks in this cgroup and below it",
     SETS(live_options, controller.cgroup)},
    {0, "drain-period", "TIME", "how often to read the buffers, 1ms to 60s (default 100ms)",
     CALLS(set_drain_period)},
    {0, "buffer-size", "SIZE", "of each CPU's buffer, such as 16M (default 4M)",
     CALLS(set_buffer_size)},
    {0, "page-quota", "N", "most pages to read of a CPU in a period (default: two buffers)",
     CALLS(set_page_quota)},
};

const struct option_group live_option_group = OPTION_GROUP("Live tracing", specs);
