// Finds the command, parses its options, runs it, and turns its result into an exit status.
#include "base/text.h"
#include "cmd/command.h"

#include <stdio.h>
#include <unistd.h>

static const struct command *const commands[] = {&report_command, &script_command, &info_command};

static void write_program_help(struct output *output)
{
    output_string(output,
                  "Usage: etmscope COMMAND [OPTIONS]\n\n"
                  "Decodes the Arm CoreSight trace that `perf record -e cs_etm//` records.\n\n"
                  "Commands:\n");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        output_printf(output, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    output_string(
        output,
        "\n`etmscope COMMAND --help` gives a command's options and examples.\n"
        "Exit status: 0 done, even with gaps; 1 no answer; 2 wrong usage or unreadable input.\n");
}

static void write_command_help(const struct command *command, struct output *output)
{
    output_printf(output, "Usage: etmscope %s [OPTIONS]\n\n%s", command->name,
                  command->description);
    options_write_help(command->option_groups, output);
    if (command->write_more_help)
        command->write_more_help(output);
    output_printf(output, "\nExamples:\n%s", command->examples);
}

static struct error *find_command(const char *name, const struct command **command)
{
    struct nearest_word nearest = {.typed = name};
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) {
            *command = commands[i];
            return NULL;
        }
        nearest_word_consider(&nearest, commands[i]->name);
    }
    if (nearest.word)
        return error_new(ERROR_USAGE, "there is no command '%s'; did you mean '%s'?", name,
                         nearest.word);
    return error_new(ERROR_USAGE, "there is no command '%s'; `etmscope --help` lists them", name);
}

/** Leaves @command NULL if none is named. */
static struct error *parse_command_line(struct options *options, int argc, char **argv,
                                        const struct command **command)
{
    int at = 0;
    TRY(options_parse(options, OPTIONS_CODE | OPTIONS_GENERAL, "etmscope", argc, argv, &at));
    if (at < argc && strcmp(argv[at], "help") == 0) {
        options->wants_help = true;
        at++;
    }
    if (at >= argc)
        return NULL;
    TRY(find_command(argv[at], command));

    char who[32];
    snprintf(who, sizeof(who), "etmscope %s", argv[at]);
    int rest = 0;
    TRY(options_parse(options, (*command)->option_groups, who, argc - at, argv + at, &rest));
    if (at + rest < argc)
        return error_new(ERROR_USAGE,
                         "%s does not expect '%s'; a capture goes after -i, and --itrace takes its "
                         "letters after =",
                         who, argv[at + rest]);
    return NULL;
}

static struct error *run(struct session *session, int argc, char **argv)
{
    const struct command *command = NULL;
    TRY(parse_command_line(&session->options, argc, argv, &command));
    if (session->options.wants_version) {
        output_string(session->output, "etmscope " ETMSCOPE_VERSION "\n");
    } else if (command && session->options.wants_help) {
        write_command_help(command, session->output);
    } else if (command) {
        TRY(command->run(session));
    } else {
        if (!session->options.wants_help) {
            session->output->fd = STDERR_FILENO;
            session->status = STATUS_FAILED;
        }
        write_program_help(session->output);
    }
    return output_flush(session->output);
}

int main(int argc, char **argv)
{
    struct output output = {.fd = STDOUT_FILENO, .name = "standard output"};
    struct session session = {
        .options = options_default(),
        .output = &output,
        .style = terminal_style(STDOUT_FILENO),
    };
    struct error *error = run(&session, argc, argv);
    if (error) {
        progress_bar_erase(&session.progress);
        error_free(output_flush(&output)); // what was made before the failure is still true
        terminal_say("error", error->message);
        session.status = STATUS_FAILED;
    }
    error_free(error);
    session_free(&session);
    return (int)session.status;
}
