// What every command owes a newcomer: help with examples, the nearest match for a slip, and colour
// on a terminal only. The commands come from the program's own help, so a new one is held to it.
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_WORDS = 16,
    MAX_COLUMNS = 100,
};

#define DEMO " -q -i perf.data --symfs symfs"

static const struct row {
    const char *command;
    const char *slip; // in one of the command's own options, or in its value
    const char *meant;
    const char *run; // in the demo's folder
    bool has_colour;
} rows[] = {
    {"report", "--sort tid,smy", "'sym'", DEMO, true},
    {"report", "--format cvs", "'csv'", "--children" DEMO, true},
    {"report", "--format JSON", "'json'", "--calls crc32" DEMO, true},
    {"report", "--engine opencds", "'opencsd'", "--format json" DEMO, false},
    {"script", "-F +flgas", "'flags'", "--last 2" DEMO, true},
    {"script", "-F trcae:tid", "'trace'", "--itrace=i100000i" DEMO, false},
    {"script", "--insn-trace=disams", "'disasm'", "--no-itrace" DEMO, false},
    {"info", "--raw frame", "'frames'", DEMO, true},
    {"annotate", "--format txet", "'text'", "crc32" DEMO, true},
    {"export", "--format perfeto", "'perfetto'", "--format folded -o -" DEMO, false},
    {"check", "--format jsno", "'json'", DEMO, true},
    {"dump", "--packet", "--packets", "--ranges --tid 4100" DEMO, false},
    {"inject", "--stirp", "--strip", "--help", false},
    {"archive", "--ouptut x", "--output", "--help", false},
    {"merge", "--skipbad", "--skip-bad", "--help", false},
    {"guest", "--format jason", "'json'", "--help", false},
    {"record", "--events x", "--event", "--help", false},
    {"trace", "--format jsn", "'json'", "--summary" DEMO, true},
};

/** Splits "@command @line" into @words, which point into the result. The caller frees it. */
static char *split(const char *command, const char *line, const char *words[MAX_WORDS])
{
    char *text = format_text("%s %s", command, line);
    char *rest = NULL;
    size_t count = 0;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        assert_true(count + 1 < MAX_WORDS);
        words[count++] = word;
    }
    words[count] = NULL;
    return text;
}

static void assert_suggests(const char *command, const char *slip, const char *meant)
{
    const char *words[MAX_WORDS];
    char *text = split(command, slip, words);
    char *question = format_text("did you mean %s?", meant);
    assert_refused(program_run(words, NULL), question);
    free(question);
    free(text);
}

/** Each option in an example of @command must be one that @help lists. */
static void check_examples(const char *command, const char *help)
{
    const char *heading = strstr(help, "\nExamples:\n");
    if (!heading)
        fail_test("%s --help has no examples", command);
    char *options = strndup(help, (size_t)(heading - help));
    char *start = format_text("etmscope %s ", command);
    assert_contains(heading, start);
    for (const char *at = heading; (at = strstr(at, start));) {
        for (at += strlen(start) - 1; *at == ' ' && strncmp(at, " -- ", 4) != 0;) {
            at += strspn(at, " \\");
            if (*at == '\n' && at[-1] == '\\')
                at += 1 + strspn(at + 1, " ");
            int length = (int)strcspn(at, " =\n");
            char *option = format_text(length == 2 ? "  %.*s," : " %.*s", length, at);
            if (at[0] == '-' && length > 1)
                assert_contains(options, option);
            free(option);
            at += strcspn(at, " \n");
        }
    }
    free(start);
    free(options);
}

static void check_help(const char *command)
{
    struct program_result result = RUN_ETMSCOPE(command, "--help");
    assert_int_equal(result.status, 0);
    check_examples(command, result.output);
    for (char *rest = result.output, *line; (line = strsep(&rest, "\n"));) {
        if (strlen(line) > MAX_COLUMNS)
            fail_test("%s --help has a line of over %d columns:\n%s", command, MAX_COLUMNS, line);
    }
    program_result_free(&result);
}

static void check_command(const char *command)
{
    check_help(command);
    int stem = (int)strlen(command) - 2;
    char *slip = format_text("%.*s%c%c", stem, command, command[stem + 1], command[stem]);
    char *meant = format_text("'%s'", command);
    assert_suggests(slip, "", meant);
    assert_suggests(command, "--hlep", "--help");
    free(meant);
    free(slip);

    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        if (strcmp(rows[i].command, command) == 0)
            return;
    }
    fail_test("add a row for %s to %s", command, __FILE__);
}

static void every_command_has_help(void **state)
{
    (void)state;
    struct program_result result = RUN_ETMSCOPE("--help");
    assert_contains(result.output, "Commands:\n  report ");
    char *rest = strstr(result.output, "Commands:\n") + strlen("Commands:\n");
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        line += strspn(line, " ");
        check_command(strsep(&line, " "));
    }
    program_result_free(&result);
}

static void slips_get_the_nearest_match(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        assert_suggests(rows[i].command, rows[i].slip, rows[i].meant);
    assert_refused(RUN_ETMSCOPE("info", "--format", "spreadsheet"),
                   "supported. It takes text, json");
}

static bool colours_a_terminal(const char *const words[])
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0 || unlockpt(master) != 0) {
        print_message("skipped, because there are no pseudo-terminals here\n");
        skip();
    }
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0);
    pid_t child = program_start(words, terminal, terminal);
    close(terminal);

    bool has_escape = false;
    size_t total = 0;
    char bytes[4096];
    for (ssize_t size; (size = read(master, bytes, sizeof(bytes))) > 0; total += (size_t)size)
        has_escape |= memchr(bytes, '\033', (size_t)size) != NULL;
    int status = -1;
    waitpid(child, &status, 0);
    close(master);
    assert_true(status == 0 && total > 0);
    return has_escape;
}

static void check_colour(const struct row *row)
{
    const char *words[MAX_WORDS];
    char *text = split(row->command, row->run, words);
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", "", 1); // which counts as not set
    if (colours_a_terminal(words) != row->has_colour)
        fail_test("%s %s: colour should be %s", row->command, row->run,
                  row->has_colour ? "on" : "off");
    if (row->has_colour) {
        struct program_result piped = program_run(words, NULL);
        assert_null(strchr(piped.output, '\033'));
        program_result_free(&piped);
        setenv("NO_COLOR", "1", 1);
        assert_false(colours_a_terminal(words));
    }
    free(text);
}

static void colour_is_for_terminals_that_want_it(void **state)
{
    (void)state;
    char *demo = source_path("test-data/demo");
    assert_int_equal(chdir(demo), 0);
    free(demo);
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        check_colour(&rows[i]);

    const char *words[MAX_WORDS];
    char *text = split("report", DEMO, words);
    unsetenv("NO_COLOR");
    setenv("TERM", "dumb", 1);
    assert_false(colours_a_terminal(words));
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help),
        cmocka_unit_test(slips_get_the_nearest_match),
        cmocka_unit_test(colour_is_for_terminals_that_want_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
