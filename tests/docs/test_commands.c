// Runs each etmscope command in the fenced blocks of README.md and docs/, on the demo capture, and
// looks for the output that is shown. docs/testing.md tells a writer of docs the rules.
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum block_kind {
    BLOCK_NONE,
    BLOCK_SCRIPT,  // ```sh: each line is a command
    BLOCK_CONSOLE, // ```console: a command follows "$ ", and other lines are its output
    BLOCK_OTHER,
    BLOCK_SKIPPED, // the rest of it needs what a test does not have
};

struct walk {
    const char *folder; // where commands run
    const char *page;
    enum block_kind block;
    struct program_result last;
    const char *unmatched; // the rest of the last command's output, or NULL if it was not run
    unsigned commands, shown_lines;
};

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void run_command(struct walk *walk, const char *command)
{
    walk->unmatched = NULL;
    if (!begins(command, "etmscope ") && !begins(command, "build/etmscope "))
        return;
    program_result_free(&walk->last);
    walk->last = RUN_COMMAND(
        "sh", "-ec",
        "cd \"$1\"; export LC_ALL=C.UTF-8; HOME=$PWD PATH=$PWD/build:$PATH; eval \"$2\"", "sh",
        walk->folder, command);
    if (walk->last.status == 0) {
        walk->commands++;
        walk->unmatched = walk->last.output;
    } else if (program_lacks_library(&walk->last)) {
        print_message("skipped, because this build lacks a library: %s\n", command);
        walk->block = BLOCK_SKIPPED;
    } else {
        fail_test("%s: exit status %d from\n%s\n%s%s", walk->page, walk->last.status, command,
                  walk->last.output, walk->last.errors);
    }
}

static void find_shown_line(struct walk *walk, const char *line)
{
    if (!walk->unmatched || strcmp(line, "...") == 0)
        return;
    size_t length = strlen(line);
    while (*walk->unmatched) {
        const char *printed = walk->unmatched;
        size_t printed_length = strcspn(printed, "\n");
        walk->unmatched += printed_length + (printed[printed_length] == '\n');
        if (printed_length == length && begins(printed, line)) {
            walk->shown_lines++;
            return;
        }
    }
    fail_test("%s shows a line that its command does not print there:\n%s", walk->page, line);
}

static enum block_kind block_opened_by(const char *fence)
{
    if (strcmp(fence, "```sh") == 0)
        return BLOCK_SCRIPT;
    return strcmp(fence, "```console") == 0 ? BLOCK_CONSOLE : BLOCK_OTHER;
}

static void take_line(struct walk *walk, const char *line)
{
    if (begins(line, "```")) {
        walk->block = walk->block == BLOCK_NONE ? block_opened_by(line) : BLOCK_NONE;
        walk->unmatched = NULL;
    } else if (walk->block != BLOCK_NONE && begins(line, "# Needs ")) {
        walk->block = BLOCK_SKIPPED;
    } else if (walk->block == BLOCK_SCRIPT) {
        run_command(walk, line);
    } else if (walk->block == BLOCK_CONSOLE && begins(line, "$ ")) {
        run_command(walk, line + 2);
    } else if (walk->block == BLOCK_CONSOLE) {
        find_shown_line(walk, line);
    } else if (walk->block == BLOCK_OTHER &&
               (begins(line, "etmscope ") || begins(line, "$ etmscope "))) {
        fail_test("%s: to be run, this must be in an sh or console block:\n%s", walk->page, line);
    }
}

static void walk_page(struct walk *walk, const char *path)
{
    walk->page = path;
    char *text = read_whole_file(path, NULL);
    for (char *join = text; (join = strstr(join, "\\\n"));)
        join[0] = join[1] = ' ';
    for (char *rest = text; rest;)
        take_line(walk, strsep(&rest, "\n"));
    if (walk->block != BLOCK_NONE)
        fail_test("%s ends inside a block", path);
    free(text);
}

static void commands_run_and_print_what_is_shown(void **state)
{
    struct walk walk = {.folder = *state};
    char *root = source_path(".");
    walk.last = RUN_COMMAND("sh", "-ec", "cd \"$1\"; \"$2/tests/docs/make-inputs\" \"$2\" \"$3\"",
                            "sh", walk.folder, root, program_path());
    if (walk.last.status != 0)
        fail_test("make-inputs failed:\n%s", walk.last.errors);

    char *readme = source_path("README.md");
    walk_page(&walk, readme);
    char *pattern = source_path("docs/*.md");
    glob_t pages;
    assert_int_equal(glob(pattern, 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        walk_page(&walk, pages.gl_pathv[i]);

    print_message("%u commands, and %u lines of their output\n", walk.commands, walk.shown_lines);
    // Far fewer would mean that blocks are no longer recognised.
    assert_true(walk.commands >= 20 && walk.shown_lines >= 20);
    program_result_free(&walk.last);
    globfree(&pages);
    free(pattern);
    free(readme);
    free(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(commands_run_and_print_what_is_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
