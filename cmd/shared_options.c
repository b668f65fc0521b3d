#include "cmd/shared_options.h"

#include "analysis/sums/counts_file.h"
#include "base/output_file.h"
#include "cmd/lists.h"
#include "timeline/timeline.h"

struct options options_default(void)
{
    return (struct options){.capture.path = "perf.data", .itrace.wants_branches = true};
}

void options_free(struct options *options)
{
    VEC_FREE(&options->symdirs);
    VEC_FREE(&options->capture.images);
    filter_free(&options->filter);
}

bool options_name_counts_file(const struct options *options)
{
    return !options->capture.bare.is_bare && counts_file_recognises(options->capture.path);
}

bool options_would_lose_input(const struct options *options, const char *path)
{
    const struct capture_options *capture = &options->capture;
    for (size_t i = 0; i < capture->merged_count; i++)
        if (output_would_replace(path, capture->merged_paths[i]))
            return true;
    return output_would_replace(path, capture->path);
}

struct error *options_require_one_input(const struct options *options, const char *what)
{
    if (options->capture.merged_count == 0)
        return NULL;
    return error_new(ERROR_USAGE, "%s merges with no other file, so give one -i", what);
}

static struct options *options_of(void *target)
{
    return target;
}

static struct error *add_symdir(void *target, const char *value)
{
    TRY_ALLOC(VEC_PUSH(&options_of(target)->symdirs, value));
    return NULL;
}

static struct error *set_raw(void *target, const char *value)
{
    struct bare_options *bare = &options_of(target)->capture.bare;
    bare->is_bare = true;
    return option_choose("--raw", value, framing_names, &bare->framing);
}

static struct error *set_register(void *target, const char *value)
{
    return bare_options_set_register(&options_of(target)->capture.bare, value);
}

static struct error *set_core(void *target, const char *value)
{
    return bare_options_set_core(&options_of(target)->capture.bare, value);
}

static struct error *add_image(void *target, const char *value)
{
    TRY_ALLOC(VEC_PUSH(&options_of(target)->capture.images, value));
    return NULL;
}

static struct error *set_demangle(void *target, const char *value)
{
    (void)value;
    options_of(target)->capture.search.keeps_mangled_names = false;
    return NULL;
}

static struct error *set_engine(void *target, const char *value)
{
    const char *const names[] = {engine_name(ENGINE_AUTO), engine_name(ENGINE_FAST),
                                 engine_name(ENGINE_OPENCSD), NULL};
    return option_choose("--engine", value, names, &options_of(target)->engine);
}

static struct error *set_jobs(void *target, const char *value)
{
    uint64_t count = 0;
    TRY(option_number("-j", value, 1, TIMELINE_MAX_THREADS, &count));
    options_of(target)->thread_count = (unsigned)count;
    return NULL;
}

static struct error *set_itrace(void *target, const char *value)
{
    return itrace_parse(value ? value : "", &options_of(target)->itrace);
}

static struct error *add_tids(void *target, const char *value)
{
    return parse_id_list("--tid", value, &options_of(target)->filter.tids);
}

static struct error *add_pids(void *target, const char *value)
{
    return parse_id_list("--pid", value, &options_of(target)->filter.pids);
}

static struct error *add_cpus(void *target, const char *value)
{
    return parse_id_list("--cpu", value, &options_of(target)->filter.cpus);
}

static struct error *add_comms(void *target, const char *value)
{
    return parse_name_list("--comms", value, &options_of(target)->filter.comms);
}

static struct error *add_cgroups(void *target, const char *value)
{
    return parse_name_list("--cgroup", value, &options_of(target)->filter.cgroups);
}

static struct error *add_dsos(void *target, const char *value)
{
    return parse_name_list("--dsos", value, &options_of(target)->filter.dsos);
}

static struct error *add_symbols(void *target, const char *value)
{
    return parse_name_list("--symbols", value, &options_of(target)->filter.symbols);
}

static struct error *set_time(void *target, const char *value)
{
    // Tried now against any span, so that a slip shows before a long capture is read.
    interval_list trial = {0};
    struct error *error = parse_time_ranges(value, (struct interval){0, NS_PER_SECOND}, &trial);
    VEC_FREE(&trial);
    options_of(target)->time_ranges = value;
    return error;
}

static bool is_an_input(const struct options *options, const char *path)
{
    const struct capture_options *capture = &options->capture;
    bool is_named = strcmp(path, capture->path) == 0;
    for (size_t i = 0; i < capture->merged_count; i++)
        is_named |= strcmp(path, capture->merged_paths[i]) == 0;
    return is_named || options_would_lose_input(options, path);
}

static struct error *add_input(void *target, const char *value)
{
    struct options *options = target;
    struct capture_options *capture = &options->capture;
    if (!options->has_input)
        capture->path = value;
    else if (is_an_input(options, value))
        return error_new(ERROR_USAGE, "-i %s is given twice", value);
    else if (capture->merged_count == MAX_MERGED_FILES)
        return error_new(ERROR_USAGE, "-i takes at most %d files", MAX_MERGED_FILES + 1);
    else
        capture->merged_paths[capture->merged_count++] = value;
    options->has_input = true;
    return NULL;
}

static const struct option_spec input_specs[] = {
    {'i', "input", "PATH", "the capture (default perf.data; - is stdin); again to merge another",
     CALLS(add_input)},
    {'f', "force", NULL, "accepted, as perf has it, and ignored", CALLS(option_ignore)},
};

static const struct option_spec dump_specs[] = {
    {0, "raw", "FORMAT", "-i is a bare buffer: frames, tpiu, dstream or stream", CALLS(set_raw)},
    {0, "reg", "NAME=VALUE", "with --raw, a register of the trace unit", CALLS(set_register)},
    {0, "core", "TYPE", "with --raw, the core, as in Cortex-M7", CALLS(set_core)},
    {0, "image", "FILE[@ADDR]", "code for a snapshot or --raw: ELF, or raw bytes",
     CALLS(add_image)},
};

static const struct option_spec code_specs[] = {
    {0, "buildid-dir", "DIR", "a `perf archive`, unpacked or not (default ~/.debug)",
     SETS(options, capture.search.buildid_dir)},
    {0, "symfs", "DIR", "a copy of the traced machine's root folder",
     SETS(options, capture.search.symfs)},
    {0, "symdir", "DIR", "binaries anywhere below DIR, found by build-id", CALLS(add_symdir)},
    {'k', "vmlinux", "FILE", "the kernel image", SETS(options, capture.search.vmlinux)},
    {0, "kallsyms", "FILE", "a copy of /proc/kallsyms", SETS(options, capture.search.kallsyms)},
    {0, "guestvmlinux", "FILE", "the kernel image of a KVM guest",
     SETS(options, capture.search.guest_vmlinux)},
    {0, "guestkallsyms", "FILE", "a copy of the guest's /proc/kallsyms",
     SETS(options, capture.search.guest_kallsyms)},
    {0, "no-demangle", NULL, "show C++ and Rust names as the linker has them",
     SETS(options, capture.search.keeps_mangled_names)},
    {0, "demangle", NULL, "show them as the source has them (the default)", CALLS(set_demangle)},
};

static const struct option_spec filter_specs[] = {
    {0, "tid", "LIST", "only these threads", CALLS(add_tids)},
    {0, "pid", "LIST", "only these processes", CALLS(add_pids)},
    {'c', "comms", "LIST", "only threads with these names", CALLS(add_comms)},
    {0, "cgroup", "LIST", "only threads in these cgroups, or below them", CALLS(add_cgroups)},
    {'d', "dsos", "LIST", "only code in these files", CALLS(add_dsos)},
    {'S', "symbols", "LIST", "only code in these functions", CALLS(add_symbols)},
    {'C', "cpu", "LIST", "only these CPUs, as in 0,2-3", CALLS(add_cpus)},
    {0, "time", "START,END", "only this time, in seconds; or 10%/2, or 0%-10%", CALLS(set_time)},
};

static const struct option_spec decoding_specs[] = {
    {0, "itrace", "[OPTS]", "samples to make; T trusts timestamps, Z ignores them",
     CALLS(set_itrace)},
    {0, "engine", "NAME", "auto (default), fast or opencsd", CALLS(set_engine)},
    {'j', "jobs", "N", "threads that decode (default: one for each core)", CALLS(set_jobs)},
};

static const struct option_spec general_specs[] = {
    {'q', "quiet", NULL, "no warnings and no progress bar", SETS(options, is_quiet)},
    {'v', "verbose", NULL, "say which files were used", SETS(options, is_verbose)},
    {'h', "help", NULL, "show this help", SETS(options, wants_help)},
    {0, "version", NULL, "show the version", SETS(options, wants_version)},
};

void options_offer(struct options *options, unsigned groups, struct option_set *set)
{
    // In the order of the bits of enum shared_group.
    static const struct option_group shared[] = {
        OPTION_GROUP("Input", input_specs),
        OPTION_GROUP("Snapshots and bare buffers", dump_specs),
        OPTION_GROUP("Where the code is", code_specs),
        OPTION_GROUP("Filters", filter_specs),
        OPTION_GROUP("Decoding", decoding_specs),
        OPTION_GROUP("General", general_specs),
    };
    if (groups & OPTIONS_LIVE)
        option_set_add(set, &live_option_group, &options->live);
    for (unsigned bit = 0; bit < ARRAY_SIZE(shared); bit++) {
        if (bit_is_set(groups, bit))
            option_set_add(set, &shared[bit], options);
    }
}
