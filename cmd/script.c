#include "cmd/script.h"

#include "cmd/cgroup_options.h"
#include "cmd/lists.h"

enum {
    MOST_FRAMES = 1 << 20,
    MOST_LAST_BRANCHES = 1 << 20
};

static struct error *set_fields(void *target, const char *value)
{
    struct script_settings *settings = target;
    if (!settings->has_fields)
        settings->fields = field_choice_default();
    settings->has_fields = true;
    return field_choice_parse(&settings->fields, value);
}

static struct error *set_insn_trace(void *target, const char *value)
{
    static const char *const forms[] = {"raw", "disasm", NULL};
    static const char *const fields[] = {"hw:+insn,-event,-period", "hw:+disasm,-event,-period"};
    struct script_settings *settings = target;
    unsigned form = 0;
    TRY(option_choose("--insn-trace", value ? value : forms[0], forms, &form));
    settings->wants_every_instruction = settings->shows_nanoseconds = true;
    return set_fields(settings, fields[form]);
}

/** The other letters of --itrace still hold. */
static struct error *ask_for_every_instruction(const struct script_settings *settings,
                                               struct itrace *itrace)
{
    if (itrace->wants_instructions || settings->skips_trace)
        return error_new(ERROR_USAGE,
                         "--insn-trace prints every instruction, and goes with neither "
                         "--itrace=i nor --no-itrace");
    itrace->wants_instructions = true;
    itrace->period = 1;
    itrace->unit = PERIOD_INSTRUCTIONS;
    itrace->wants_branches = false;
    return NULL;
}

static struct error *add_graph_functions(void *target, const char *value)
{
    return parse_name_list("--graph-function", value,
                           &((struct script_settings *)target)->graph_functions);
}

static struct error *set_max_stack(void *target, const char *value)
{
    return option_number("--max-stack", value, 1, MOST_FRAMES,
                         &((struct script_settings *)target)->max_stack);
}

static struct error *set_last(void *target, const char *value)
{
    return option_number("--last", value, 1, MOST_LAST_BRANCHES,
                         &((struct script_settings *)target)->last_count);
}

static const struct option_spec script_specs[] = {
    {'F', "fields", "LIST", "fields to print; +FIELD adds one, -FIELD removes one",
     CALLS(set_fields)},
    {0, "ns", NULL, "print times to the nanosecond", SETS(script_settings, shows_nanoseconds)},
    {0, "no-itrace", NULL, "print recorded samples only", SETS(script_settings, skips_trace)},
    {0, "reltime", NULL, "times count from the first line", SETS(script_settings, is_relative)},
    {0, "deltatime", NULL, "times count from the line before", SETS(script_settings, is_delta)},
    {0, "show-switch-events", NULL, "print the switch records too",
     SETS(script_settings, shows_switches)},
    {0, "show-lost-events", NULL,
     "say where records were lost (the default with tracepoints and no -F)",
     SETS(script_settings, shows_losses)},
    {0, "insn-trace", "[FORM]", "every instruction, with its bytes (raw) or text (disasm)",
     CALLS(set_insn_trace)},
    {0, "call-trace", NULL, "print calls, indented by depth", SETS(script_settings, wants_calls)},
    {0, "call-ret-trace", NULL, "print calls and returns", SETS(script_settings, wants_returns)},
    {0, "graph-function", "LIST", "in a call trace, only what runs under these",
     CALLS(add_graph_functions)},
    {0, "max-stack", "N", "the most frames of a stack or call trace to print",
     CALLS(set_max_stack)},
    {0, "last", "N", "only each thread's last N branches, and its final stack", CALLS(set_last)},
    {0, "per-cpu", NULL, "with --last: each CPU's", SETS(script_settings, is_per_cpu)},
};

static struct error *check_settings(const struct script_settings *settings,
                                    const struct itrace *itrace)
{
    bool is_call_trace = settings->wants_calls || settings->wants_returns;
    struct field_set fields = settings->fields.by_type[EVENT_TYPE_HARDWARE];
    if (settings->is_relative && settings->is_delta)
        return error_new(ERROR_USAGE, "--reltime and --deltatime do not go together");
    if (settings->graph_functions.count && !is_call_trace)
        return error_new(ERROR_USAGE, "--graph-function needs --call-trace or --call-ret-trace");
    if (is_call_trace && settings->skips_trace)
        return error_new(ERROR_USAGE, "calls come from the trace, which --no-itrace leaves out");
    if (settings->is_per_cpu && !settings->last_count)
        return error_new(ERROR_USAGE, "--per-cpu needs --last N");
    if (settings->last_count && (is_call_trace || settings->has_fields || settings->skips_trace ||
                                 itrace->wants_instructions))
        return error_new(ERROR_USAGE, "--last prints branches in a form of its own, and goes with "
                                      "no other choice of samples or fields");
    if ((field_set_has(fields, FIELD_BRSTACK) || field_set_has(fields, FIELD_BRSTACKSYM)) &&
        itrace->wants_instructions && !itrace->history_size)
        return error_new(ERROR_USAGE,
                         "-F brstack needs branch history: add l to --itrace, as in i1000il");
    return NULL;
}

static struct error *run_script(struct session *session, void *opaque_settings)
{
    const struct script_settings *settings = opaque_settings;
    if (settings->wants_every_instruction)
        TRY(ask_for_every_instruction(settings, &session->options.itrace));
    TRY(check_settings(settings, &session->options.itrace));
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    if (field_choice_has(&settings->fields, FIELD_CGROUP))
        TRY(session_require_cgroups(session, "-F cgroup"));
    return settings->last_count ? script_print_endings(session, settings)
                                : script_print_samples(session, settings);
}

static void free_settings(void *settings)
{
    name_list_free(&((struct script_settings *)settings)->graph_functions);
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
        "  g[N]        the call stack (16 frames) with each sample\n"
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
                "  etmscope script --itrace=i1000il16 -F ip,brstack\n"
                "  etmscope script --insn-trace=disasm -F +srcline\n"
                "  etmscope script --call-ret-trace --graph-function parse\n"
                "  etmscope script --last 20\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", script_specs),
    .settings_size = sizeof(struct script_settings),
    .write_more_help = write_more_help,
    .free_settings = free_settings,
    .run = run_script,
};
