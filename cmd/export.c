#include "cmd/export.h"

enum {
    DEEPEST_STACK = 1 << 20
};

static const struct export_format formats[] = {
    {"folded", "stacks for flame-graph tools, weighed in instructions", TAKES_MAX_STACK,
     export_folded},
    {"autofdo", "a profile for AutoFDO's create_llvm_prof and create_gcov",
     TAKES_BINARY | TAKES_ADDRESS_BASE, export_autofdo},
    {"bolt", "a pre-aggregated profile for BOLT's perf2bolt", TAKES_BINARY | TAKES_ADDRESS_BASE,
     export_bolt},
    {"llvm", "an unsymbolized profile for llvm-profgen", TAKES_BINARY | TAKES_ADDRESS_BASE,
     export_llvm},
    {"lcov", "line, function and branch coverage, for genhtml", TAKES_BINARY, export_lcov},
    {"perfetto", "a timeline of calls, tracepoints and gaps, for the Perfetto UI", TAKES_MAX_STACK,
     export_perfetto},
    {"counts", "counts that `etmscope merge` adds up, and that -i reads", 0, export_counts},
    {"html", "a report in one file, with flame graphs, a timeline and code", TAKES_MAX_STACK,
     export_html},
};

static struct error *set_format(void *target, const char *value)
{
    const char *names[ARRAY_SIZE(formats) + 1] = {NULL};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        names[i] = formats[i].name;
    unsigned index = 0;
    TRY(option_choose("--format", value, names, &index));
    ((struct export_settings *)target)->format = &formats[index];
    return NULL;
}

static struct error *set_max_stack(void *target, const char *value)
{
    return option_number("--max-stack", value, 1, DEEPEST_STACK,
                         &((struct export_settings *)target)->max_stack);
}

static const struct option_spec export_specs[] = {
    {0, "format", "NAME", "one of the formats below", CALLS(set_format)},
    {'o', "output", "FILE", "where to write; - is standard output",
     SETS(export_settings, output_path)},
    {0, "max-stack", "N", "of folded, perfetto and html: the most frames to keep",
     CALLS(set_max_stack)},
    {0, "binary", "NAME", "of a profile or lcov: a name, a file or a build-id",
     SETS(export_settings, binary)},
    {0, "address-base", "BASE", "of a profile: vaddr, offset, first-load, or a number",
     SETS(export_settings, address_base)},
};

struct error *export_write_file(const char *path, export_writer_fn *write, void *context)
{
    AUTO(output_file_free) struct output_file *file = NULL;
    TRY(output_file_open(path, &file));
    struct output output = {.fd = file->fd, .name = file->name};
    TRY(write(context, &output));
    TRY(output_flush(&output));
    return output_file_commit(file);
}

struct error *export_finish(struct session *session, uint64_t instructions)
{
    if (instructions == 0)
        session->status = STATUS_NO_ANSWER;
    return session_close(session, instructions > 0);
}

static struct error *refuse_unused_options(const struct export_settings *settings)
{
    const struct export_format *format = settings->format;
    if (settings->max_stack && !(format->takes & TAKES_MAX_STACK))
        return error_new(ERROR_USAGE, "--max-stack: --format %s has no stacks", format->name);
    if (settings->binary && !(format->takes & TAKES_BINARY))
        return error_new(ERROR_USAGE,
                         "--binary: --format %s is of all binaries; --dsos keeps the code of some",
                         format->name);
    if (settings->address_base && !(format->takes & TAKES_ADDRESS_BASE))
        return error_new(ERROR_USAGE, "--address-base: --format %s is no compiler profile",
                         format->name);
    return NULL;
}

static struct error *run_export(struct session *session, void *opaque_settings)
{
    const struct export_settings *settings = opaque_settings;
    if (!settings->format || !settings->output_path)
        return error_new(
            ERROR_USAGE,
            "export needs --format NAME and -o FILE; `etmscope export --help` lists the formats");
    TRY(refuse_unused_options(settings));
    if (options_would_lose_input(&session->options, settings->output_path))
        return error_new(ERROR_USAGE, "-o %s would replace the capture itself",
                         settings->output_path);
    TRY(session_open_input(session));
    session_warn_of_capture(session);
    return settings->format->run(session, settings);
}

static void write_more_help(struct output *output)
{
    output_string(output, "\nFormats:\n");
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        output_printf(output, "  %-11s %s\n", formats[i].name, formats[i].help);
}

const struct command export_command = {
    .name = "export",
    .summary = "write a file for another tool",
    .description =
        "Writes what ran in the format of another tool. The file appears whole or not at all.\n",
    .examples = "  etmscope export --format html -o report.html\n"
                "  etmscope export --format perfetto -o run.pftrace\n"
                "  etmscope export --format folded -o stacks.txt\n"
                "  etmscope export --format llvm --binary myapp -o myapp.llvm\n"
                "  etmscope export --format autofdo -o profiles/\n",
    .write_more_help = write_more_help,
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", export_specs),
    .settings_size = sizeof(struct export_settings),
    .run = run_export,
};
