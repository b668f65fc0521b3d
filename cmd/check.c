#include "analysis/gate/gate.h"
#include "cmd/baseline.h"
#include "cmd/export.h"
#include "export/reports/verdict_list.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    GREATEST_PERCENT = 1000000
};

enum check_format {
    CHECK_TEXT,
    CHECK_JSON
};

struct check_settings {
    struct gate_rules rules;
    bool has_max_increase;
    const char *baseline_path;
    const char *junit_path;
    enum check_format format;
};

static struct check_settings *settings_of(void *target)
{
    return target;
}

static struct error *set_max_gaps(void *target, const char *value)
{
    return option_number("--max-gaps", value, 0, INT64_MAX, &settings_of(target)->rules.max_gaps);
}

static struct error *add_symbol_rule(void *target, struct symbol_rule rule)
{
    if (rule.symbol[0] == '\0')
        return error_new(ERROR_USAGE, "--%sexecuted needs the name of a function",
                         rule.must_run ? "" : "not-");
    TRY_ALLOC(VEC_PUSH(&settings_of(target)->rules.symbols, rule));
    return NULL;
}

static struct error *add_executed(void *target, const char *value)
{
    return add_symbol_rule(target, (struct symbol_rule){value, .must_run = true});
}

static struct error *add_not_executed(void *target, const char *value)
{
    return add_symbol_rule(target, (struct symbol_rule){value, .must_run = false});
}

static struct error *set_max_increase(void *target, const char *value)
{
    double percent = 0;
    TRY(option_percent("--max-increase", value, &percent));
    if (percent > GREATEST_PERCENT)
        return error_new(ERROR_USAGE, "--max-increase: '%s' is over the limit of %d", value,
                         GREATEST_PERCENT);
    // Rounds to the nearest millionth, since a double does not hold 0.29 exactly.
    uint64_t halves = (uint64_t)(percent * 2 * MILLIONTHS_PER_PERCENT);
    settings_of(target)->rules.max_increase = (halves + 1) / 2;
    settings_of(target)->has_max_increase = true;
    return NULL;
}

static struct error *set_min_instructions(void *target, const char *value)
{
    return option_number("--min-instructions", value, 0, INT64_MAX,
                         &settings_of(target)->rules.min_instructions);
}

static struct error *set_format(void *target, const char *value)
{
    static const char *const names[] = {"text", "json", NULL};
    return option_choose("--format", value, names, &settings_of(target)->format);
}

static const struct option_spec check_specs[] = {
    {0, "max-gaps", "N", "allow this many gaps (default 0)", CALLS(set_max_gaps)},
    {0, "executed", "SYM", "this function must run; may be repeated", CALLS(add_executed)},
    {0, "not-executed", "SYM", "this function must not run; may be repeated",
     CALLS(add_not_executed)},
    {0, "baseline", "FILE", "a capture, archive or JSON report to compare with",
     SETS(check_settings, baseline_path)},
    {0, "max-increase", "PCT", "in user-space instructions, per cent (default 0)",
     CALLS(set_max_increase)},
    {0, "per-symbol", NULL, "hold each function to that limit too",
     SETS(check_settings, rules.is_per_symbol)},
    {0, "min-instructions", "N", "but not one that ran fewer than N", CALLS(set_min_instructions)},
    {0, "junit", "FILE", "also write the results as JUnit XML", SETS(check_settings, junit_path)},
    {0, "format", "NAME", "text (default) or json", CALLS(set_format)},
};

static bool junit_would_lose_input(const struct check_settings *settings,
                                   const struct options *options)
{
    const char *junit = settings->junit_path;
    return junit && (options_would_lose_input(options, junit) ||
                     output_would_replace(junit, settings->baseline_path));
}

static struct error *check_usage(const struct check_settings *settings,
                                 const struct options *options)
{
    const struct gate_rules *rules = &settings->rules;
    if (!settings->baseline_path && (settings->has_max_increase || rules->is_per_symbol))
        return error_new(ERROR_USAGE, "%s needs --baseline FILE",
                         rules->is_per_symbol ? "--per-symbol" : "--max-increase");
    if (rules->min_instructions && !rules->is_per_symbol)
        return error_new(ERROR_USAGE, "--min-instructions needs --per-symbol");
    if (junit_would_lose_input(settings, options))
        return error_new(ERROR_USAGE, "--junit %s would replace an input", settings->junit_path);
    return NULL;
}

struct check_job {
    const char *suite; // the capture, as the user named it
    struct measurement baseline;
    struct measurement current;
    struct counts counts;
    struct verdicts verdicts;
};

static struct error *judge(struct session *session, const struct check_settings *settings,
                           struct check_job *job)
{
    if (settings->baseline_path)
        TRY(baseline_read(session, settings->baseline_path, settings->rules.is_per_symbol,
                          &job->baseline));
    TRY(session_measure(session, &job->counts, &job->current));
    struct gate_evidence evidence = {
        .capture = session->capture,
        .tally = session_tally(session),
        .filter = &session->options.filter,
        .counts = &job->counts,
        .current = &job->current,
        .baseline = settings->baseline_path ? &job->baseline : NULL,
    };
    return gate_judge(&settings->rules, &evidence, &job->verdicts);
}

static struct error *write_junit(void *context, struct output *output)
{
    const struct check_job *job = context;
    verdicts_write_junit(&job->verdicts, job->suite, output);
    return NULL;
}

/** An earlier run's file never stays: it may have passed, and a CI server would show it. */
static struct error *replace_junit(const char *path, struct check_job *job)
{
    struct error *error = export_write_file(path, write_junit, job);
    struct stat status;
    if (error && strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(path);
    return error;
}

static void write_junit_for_error(const struct session *session,
                                  const struct check_settings *settings, const struct error *cause,
                                  struct check_job *job)
{
    if (!settings->junit_path || junit_would_lose_input(settings, &session->options))
        return;
    struct error *error =
        verdicts_add(&job->verdicts, (struct verdict){.check = "input"}, "%s", cause->message);
    if (!error)
        error = replace_junit(settings->junit_path, job);
    if (error)
        terminal_say("error", error->message);
    error_free(error);
}

static void on_wrong_usage(struct session *session, void *settings, const struct error *cause)
{
    struct check_job job = {.suite = session->options.capture.path};
    write_junit_for_error(session, settings, cause, &job);
    verdicts_free(&job.verdicts);
}

static struct error *publish(struct session *session, const struct check_settings *settings,
                             struct check_job *job)
{
    bool junit_takes_stdout = settings->junit_path && strcmp(settings->junit_path, "-") == 0;
    if (!junit_takes_stdout && settings->format == CHECK_JSON)
        verdicts_write_json(&job->verdicts, session->output);
    else if (!junit_takes_stdout)
        verdicts_write_text(&job->verdicts, &session->style, session->output);
    if (settings->junit_path)
        TRY(replace_junit(settings->junit_path, job));
    if (job->verdicts.failures)
        session->status = STATUS_NO_ANSWER;
    return session_close(session, job->current.instructions > 0);
}

static struct error *run_check(struct session *session, void *opaque_settings)
{
    const struct check_settings *settings = opaque_settings;
    struct check_job job = {.suite = session->options.capture.path};
    struct error *error = check_usage(settings, &session->options);
    if (!error)
        error = judge(session, settings, &job);
    if (!error)
        error = publish(session, settings, &job);
    else
        write_junit_for_error(session, settings, error, &job);
    verdicts_free(&job.verdicts);
    counts_free(&job.counts);
    measurement_free(&job.current);
    measurement_free(&job.baseline);
    return error;
}

static void free_settings(void *settings)
{
    VEC_FREE(&settings_of(settings)->rules.symbols);
}

const struct command check_command = {
    .name = "check",
    .summary = "pass or fail a capture, as a gate for CI",
    .description =
        "Prints each check, and exits with 1 if any failed. With no options it fails when nothing\n"
        "decoded, there is a gap, the file is cut off or records were lost. Lost trace also fails\n"
        "--not-executed and --baseline, whatever --max-gaps allows.\n",
    .examples = "  etmscope check --executed self_test --not-executed panic --junit check.xml\n"
                "  etmscope report --sort dso,sym --format json > baseline.json\n"
                "  etmscope check --baseline baseline.json --max-increase 2\n"
                "  etmscope check --baseline old.data --max-increase 5 --per-symbol \\\n"
                "      --min-instructions 10000\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", check_specs),
    .settings_size = sizeof(struct check_settings),
    .free_settings = free_settings,
    .run = run_check,
    .on_wrong_usage = on_wrong_usage,
};
