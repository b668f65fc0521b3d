#include "cmd/option_table.h"

#include "cmd/lists.h"

#include <sys/stat.h>

enum {
    MAX_THREADS = 1024
};

static struct error *require_folder(const char *option, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("%s %s", option, path);
    return S_ISDIR(status.st_mode) ? NULL
                                   : error_new(ERROR_USAGE, "%s %s: not a folder", option, path);
}

static struct error *set_buildid_dir(struct options *options, const char *value)
{
    options->capture.search.buildid_dir = value;
    return require_folder("--buildid-dir", value);
}

static struct error *set_symfs(struct options *options, const char *value)
{
    options->capture.search.symfs = value;
    return require_folder("--symfs", value);
}

static struct error *add_symdir(struct options *options, const char *value)
{
    TRY_ALLOC(VEC_PUSH(&options->symdirs, value));
    return require_folder("--symdir", value);
}

static struct error *set_engine(struct options *options, const char *value)
{
    for (enum engine_kind engine = ENGINE_AUTO; engine <= ENGINE_OPENCSD; engine++) {
        options->engine = engine;
        if (strcmp(value, engine_name(engine)) == 0)
            return NULL;
    }
    return error_new(ERROR_USAGE, "--engine: '%s' is none of auto, fast and opencsd", value);
}

static struct error *set_jobs(struct options *options, const char *value)
{
    uint64_t count;
    if (!parse_whole_number(value, &count) || count < 1 || count > MAX_THREADS)
        return error_new(ERROR_USAGE, "-j: '%s' is no number from 1 to %d", value, MAX_THREADS);
    options->thread_count = (unsigned)count;
    return NULL;
}

static struct error *set_itrace(struct options *options, const char *value)
{
    return itrace_parse(value ? value : "", &options->itrace);
}

static struct error *add_tids(struct options *options, const char *value)
{
    return parse_id_list("--tid", value, &options->filter.tids);
}

static struct error *add_pids(struct options *options, const char *value)
{
    return parse_id_list("--pid", value, &options->filter.pids);
}

static struct error *add_cpus(struct options *options, const char *value)
{
    return parse_id_list("--cpu", value, &options->filter.cpus);
}

static struct error *add_comms(struct options *options, const char *value)
{
    return parse_name_list("--comms", value, &options->filter.comms);
}

static struct error *add_dsos(struct options *options, const char *value)
{
    return parse_name_list("--dsos", value, &options->filter.dsos);
}

static struct error *add_symbols(struct options *options, const char *value)
{
    return parse_name_list("--symbols", value, &options->filter.symbols);
}

static struct error *set_time(struct options *options, const char *value)
{
    // Tried now against any span, so that a slip shows before a long capture is read.
    interval_list trial = {0};
    struct error *error = parse_time_ranges(value, (struct interval){0, NS_PER_SECOND}, &trial);
    VEC_FREE(&trial);
    options->time_ranges = value;
    return error;
}

static struct error *set_fields(struct options *options, const char *value)
{
    return field_choice_parse(&options->fields, value);
}

static struct error *set_sort(struct options *options, const char *value)
{
    options->order.count = 0;
    return sort_order_parse(&options->order, value);
}

static struct error *set_format(struct options *options, const char *value)
{
    static const char *const names[] = {"text", "csv", "json"};
    for (options->format = FORMAT_TEXT; options->format <= FORMAT_JSON; options->format++) {
        if (strcmp(value, names[options->format]) == 0)
            return NULL;
    }
    return error_new(ERROR_USAGE, "--format: '%s' is none of text, csv and json", value);
}

static struct error *ignore(struct options *options, const char *value)
{
    (void)options;
    (void)value;
    return NULL;
}

#define SETS(member) NULL, offsetof(struct options, member)
#define CALLS(function) function, 0

const struct option_spec option_specs[] = {
    {OPTIONS_INPUT, 'i', "input", "PATH", "the capture (default perf.data; - is standard input)",
     SETS(capture.path)},
    {OPTIONS_INPUT, 'f', "force", NULL, "accepted, as perf has it, and ignored", CALLS(ignore)},

    {OPTIONS_SCRIPT, 'F', "fields", "LIST", "fields to print; +FIELD adds one, -FIELD removes one",
     CALLS(set_fields)},
    {OPTIONS_SCRIPT, 0, "ns", NULL, "print times to the nanosecond", SETS(shows_nanoseconds)},
    {OPTIONS_SCRIPT, 0, "no-itrace", NULL, "print recorded samples only", SETS(skips_trace)},

    {OPTIONS_REPORT, 's', "sort", "KEYS", "group by comm, pid, tid, cpu, dso, sym",
     CALLS(set_sort)},
    {OPTIONS_REPORT, 0, "stdio", NULL, "accepted, as perf has it, and ignored", CALLS(ignore)},
    {OPTIONS_FORMAT, 0, "format", "NAME", "text or json; for report also csv", CALLS(set_format)},

    {OPTIONS_CODE, 0, "buildid-dir", "DIR", "an unpacked `perf archive` (default ~/.debug)",
     CALLS(set_buildid_dir)},
    {OPTIONS_CODE, 0, "symfs", "DIR", "a copy of the traced machine's root folder",
     CALLS(set_symfs)},
    {OPTIONS_CODE, 0, "symdir", "DIR", "binaries anywhere below DIR, found by build-id",
     CALLS(add_symdir)},
    {OPTIONS_CODE, 'k', "vmlinux", "FILE", "the kernel image", SETS(capture.search.vmlinux)},

    {OPTIONS_FILTERS, 0, "tid", "LIST", "only these threads", CALLS(add_tids)},
    {OPTIONS_FILTERS, 0, "pid", "LIST", "only these processes", CALLS(add_pids)},
    {OPTIONS_FILTERS, 'c', "comms", "LIST", "only threads with these names", CALLS(add_comms)},
    {OPTIONS_FILTERS, 'd', "dsos", "LIST", "only code in these files", CALLS(add_dsos)},
    {OPTIONS_FILTERS, 'S', "symbols", "LIST", "only code in these functions", CALLS(add_symbols)},
    {OPTIONS_FILTERS, 'C', "cpu", "LIST", "only these CPUs, as in 0,2-3", CALLS(add_cpus)},
    {OPTIONS_FILTERS, 0, "time", "START,END", "only this time, in seconds; or 10%/2, or 0%-10%",
     CALLS(set_time)},

    {OPTIONS_DECODING, 0, "itrace", "[OPTS]",
     "samples to make; T trusts timestamps, Z ignores them", CALLS(set_itrace)},
    {OPTIONS_DECODING, 0, "engine", "NAME", "auto (default), fast or opencsd", CALLS(set_engine)},
    {OPTIONS_DECODING, 'j', "jobs", "N", "threads that decode (default: one for each core)",
     CALLS(set_jobs)},

    {OPTIONS_GENERAL, 'q', "quiet", NULL, "no warnings and no progress bar", SETS(is_quiet)},
    {OPTIONS_GENERAL, 'v', "verbose", NULL, "say which files were used", SETS(is_verbose)},
    {OPTIONS_GENERAL, 'h', "help", NULL, "show this help", SETS(wants_help)},
    {OPTIONS_GENERAL, 0, "version", NULL, "show the version", SETS(wants_version)},
};

const size_t option_spec_count = ARRAY_SIZE(option_specs);
