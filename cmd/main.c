// Finds the command, parses its options, runs it, and turns its result into an exit status.
#include "base/text.h"
#include "cmd/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define VERSION_LINE "etmscope " ETMSCOPE_VERSION "\n"

static const struct command *const commands[] = {
    &report_command, &script_command, &info_command,   &annotate_command, &export_command,
    &check_command,  &dump_command,   &inject_command, &archive_command,  &trace_command,
    &merge_command,  &guest_command,  &record_command,
};

static void write_program_help(struct output *output)
{
    output_string(output,
                  "Usage: etmscope COMMAND [OPTIONS]\n\n"
                  "Decodes the Arm CoreSight trace that `perf record -e cs_etm//` records.\n\n"
                  "Commands:\n");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        output_printf(output, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    output_string(output,
                  "\n`etmscope COMMAND --help` gives a command's options and examples.\n"
                  "\nExit status:\n"
                  "  0  done, even with gaps\n"
                  "  1  a check failed, or there is no answer\n"
                  "  2  wrong usage, unreadable input, or output that cannot be written\n"
                  "\nEnvironment:\n"
                  "  NO_COLOR         if not empty, no colour\n"
                  "  TMPDIR           where pipes and archives are unpacked (default /var/tmp)\n"
                  "  DEBUGINFOD_URLS  servers to ask for missing binaries and debug files\n");
}

static void write_command_help(const struct command *command, const struct option_set *options,
                               struct output *output)
{
    output_printf(output, "Usage: etmscope %s [OPTIONS]%s%s\n\n%s", command->name,
                  command->operand_name ? " " : "",
                  command->operand_name ? command->operand_name : "", command->description);
    option_set_write_help(options, output);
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

static struct error *take_operand(struct session *session, const struct command *command,
                                  const char *who, const char *word)
{
    if (!command->operand_name)
        return error_new(ERROR_USAGE,
                         "%s does not expect '%s'; a capture goes after -i, and --itrace takes "
                         "its letters after =",
                         who, word);
    TRY_ALLOC(VEC_PUSH(&session->operands, word));
    return NULL;
}

/** Options and operands may come in any order, up to a "--". All are read, even after a mistake. */
static struct error *parse_words(struct session *session, const struct command *command,
                                 const struct option_set *options, int argc, char **argv)
{
    struct error *error = NULL;
    for (bool takes_options = true; argc > 1;) {
        int next = 1;
        if (takes_options)
            error = error_keep_first(error, option_set_parse(options, argc, argv, &next));
        takes_options &= next == 1 || strcmp(argv[next - 1], "--") != 0;
        if (next >= argc)
            break;
        error = error_keep_first(error, take_operand(session, command, options->who, argv[next]));
        argc -= next;
        argv += next;
    }
    return error;
}

/** argv[0] is the command's name. */
static struct error *run_command(struct session *session, const struct command *command,
                                 void *settings, int argc, char **argv)
{
    char who[32];
    snprintf(who, sizeof(who), "etmscope %s", command->name);
    struct option_set options = {.who = who};
    option_set_add(&options, &command->own_options, settings);
    options_offer(&session->options, command->shared_groups, &options);
    struct error *error = parse_words(session, command, &options, argc, argv);
    if (error && command->on_wrong_usage && !session->options.wants_help)
        command->on_wrong_usage(session, settings, error);
    TRY(error);

    if (session->options.wants_version)
        output_string(session->output, VERSION_LINE);
    else if (session->options.wants_help)
        write_command_help(command, &options, session->output);
    else
        return command->run(session, settings);
    return NULL;
}

static void run_without_command(struct session *session)
{
    if (session->options.wants_version) {
        output_string(session->output, VERSION_LINE);
        return;
    }
    if (!session->options.wants_help) {
        session->output->fd = STDERR_FILENO;
        session->status = STATUS_FAILED;
    }
    write_program_help(session->output);
}

static struct error *run(struct session *session, int argc, char **argv)
{
    struct option_set leading = {.who = "etmscope"};
    options_offer(&session->options, OPTIONS_CODE | OPTIONS_GENERAL, &leading);
    int at = 0;
    TRY(option_set_parse(&leading, argc, argv, &at));
    if (at < argc && strcmp(argv[at], "help") == 0) {
        session->options.wants_help = true;
        at++;
    }
    if (at >= argc) {
        run_without_command(session);
        return NULL;
    }

    const struct command *command = NULL;
    TRY(find_command(argv[at], &command));
    session->command_name = command->name;
    void *settings = calloc(1, command->settings_size);
    TRY_ALLOC(settings);
    struct error *error = run_command(session, command, settings, argc - at, argv + at);
    if (command->free_settings)
        command->free_settings(settings);
    free(settings);
    return error;
}

static void do_nothing(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    // A write beyond `ulimit -f` then fails as on a full disk. SIG_IGN would pass on to children.
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    struct output output = {.fd = STDOUT_FILENO, .name = "standard output"};
    struct session session = {
        .options = options_default(),
        .output = &output,
        .style = terminal_style(STDOUT_FILENO),
    };
    struct error *error = run(&session, argc, argv);
    if (!error)
        error = output_flush(&output);
    if (error) {
        progress_bar_erase(&session.progress);
        error_free(output_flush(&output)); // what was made before the failure is still true
        // A live run blocks SIGPIPE to tidy up, but a reader that has had enough is still no fault.
        if (output.failure != EPIPE)
            terminal_say("error", error->message);
        session.status = STATUS_FAILED;
    }
    error_free(error);
    session_free(&session);
    return (int)session.status;
}
