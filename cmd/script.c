#include "cmd/command.h"
#include "export/sample_text.h"
#include "timeline/sampler.h"

#include <unistd.h>

struct script_settings {
    struct field_choice fields;
    bool has_fields;
    bool shows_nanoseconds;
    bool skips_trace;
};

static struct error *set_fields(void *target, const char *value)
{
    struct script_settings *settings = target;
    if (!settings->has_fields)
        settings->fields = field_choice_default();
    settings->has_fields = true;
    return field_choice_parse(&settings->fields, value);
}

static const struct option_spec script_specs[] = {
    {'F', "fields", "LIST", "fields to print; +FIELD adds one, -FIELD removes one",
     CALLS(set_fields)},
    {0, "ns", NULL, "print times to the nanosecond", SETS(script_settings, shows_nanoseconds)},
    {0, "no-itrace", NULL, "print recorded samples only", SETS(script_settings, skips_trace)},
};

static struct error *print_samples(struct session *session, const struct script_settings *settings,
                                   struct sampler *sampler, bool *has_printed)
{
    const struct options *options = &session->options;
    struct sample_printer printer = {
        .capture = session->capture,
        .output = session->output,
        .fields = settings->has_fields ? settings->fields : field_choice_default(),
        .shows_nanoseconds = settings->shows_nanoseconds,
        .trace_has_time = timeline_clock(session->timeline)->kind != TIME_NONE,
    };
    sample_printer_init(&printer, &options->itrace);
    bool is_filtered = !filter_is_empty(&options->filter);
    while (!session->output->failure) {
        const struct sample *sample;
        TRY(sampler_next(sampler, &sample));
        if (!sample)
            break;
        if (is_filtered && !filter_passes_sample(&options->filter, sample))
            continue;
        sample_printer_write(&printer, sample);
        *has_printed = true;
    }
    return NULL;
}

static struct error *run_script(struct session *session, void *opaque_settings)
{
    const struct script_settings *settings = opaque_settings;
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    // On a terminal the lines themselves show progress, and a bar would get in among them.
    session->progress.is_enabled &= !isatty(STDOUT_FILENO);
    TRY(session_open_timeline(session,
                              (struct timeline_options){.skips_trace = settings->skips_trace}));

    AUTO(sampler_free) struct sampler *sampler = NULL;
    TRY(sampler_new(session->timeline, &session->options.itrace, &sampler));
    bool has_printed = false;
    TRY(print_samples(session, settings, sampler, &has_printed));
    return session_close(session, has_printed);
}

static void write_more_help(struct output *output)
{
    output_string(
        output,
        "\nLetters of --itrace (default b):\n"
        "  b           every taken branch; c for calls only, r for returns only\n"
        "  i<N>i       every Nth instruction of each CPU\n"
        "  i<N>us      an instruction every N us (or ns, ms, or t for ticks); needs exact time\n"
        "  l[N]        the last N branches (64) with each instruction sample\n"
        "  e           gaps\n"
        "  T, Z        take timestamps as perf's clock; ignore timestamps\n"
        "\nFields, which come in this order:\n");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        output_printf(output, "  %-11s %s\n", field_specs[i].name, field_specs[i].help);
}

const struct command script_command = {
    .name = "script",
    .summary = "print branches, instructions and tracepoints in time order",
    .description =
        "Prints one sample a line, in the columns of `perf script`: branches or instructions\n"
        "from the trace, with the recorded samples between them at their own time.\n",
    .examples = "  etmscope script -i perf.data -F +flags\n"
                "  etmscope script --itrace=i1i --tid 4711 -F time,ip,sym --ns\n"
                "  etmscope script --itrace=i1000il16 -F ip,brstack\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", script_specs),
    .settings_size = sizeof(struct script_settings),
    .write_more_help = write_more_help,
    .run = run_script,
};
