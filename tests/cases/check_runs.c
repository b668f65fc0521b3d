// Runs the program on a case, and compares what it prints with the case's `run` blocks.
#include "tests/cases/checks.h"
#include "tests/support/program.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define BLANKS " \t\n"
#define WILDCARD "..."
#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+"

enum {
    SHOWN_LINES = 40
};

typedef VEC(const char *) string_list;

static void add_string(string_list *list, const char *text)
{
    if (!VEC_PUSH(list, text))
        fail_test("out of memory");
}

static const char *keep_and_free(struct trace_case *built, struct packer *text)
{
    pack_u8(text, 0);
    if (text->failed)
        fail_test("out of memory");
    const char *kept = case_copy(&built->text, (char *)text->bytes.items, text->bytes.count - 1);
    packer_free(text);
    return kept;
}

/** The words of the first @length bytes of @text, with one blank between them. */
static const char *fold(struct trace_case *built, const char *text, size_t length)
{
    struct packer folded = {0};
    for (size_t i = 0; i < length; i++) {
        if (isspace((unsigned char)text[i]))
            continue;
        if (folded.bytes.count && isspace((unsigned char)text[i - 1]))
            pack_u8(&folded, ' ');
        pack_u8(&folded, (uint8_t)text[i]);
    }
    return keep_and_free(built, &folded);
}

/** Appends the value of the reference at @text, which follows an @, and returns what is left. */
static const char *expand_reference(struct trace_case *built, unsigned line, const char *text,
                                    struct packer *out)
{
    char value[BUILD_ID_TEXT_SIZE] = "";
    size_t length;
    if (strncmp(text, "id(", strlen("id(")) == 0) {
        text += strlen("id(");
        length = strcspn(text, ")");
        const char *name = case_copy(&built->text, text, length);
        const struct case_binary *binary = case_code_binary(&built->code, line, name);
        if (binary)
            build_id_format(&binary->build_id, value);
        length += text[length] == ')';
    } else {
        length = strspn(text, LABEL_CHARACTERS);
        const char *label = case_copy(&built->text, text, length);
        snprintf(value, sizeof(value), "%" PRIx64, case_code_address(&built->code, line, label));
    }
    pack_bytes(out, value, strlen(value));
    return text + length;
}

static const char *expand(struct trace_case *built, unsigned line, const char *text)
{
    struct packer expanded = {0};
    while (*text) {
        if (*text == '@')
            text = expand_reference(built, line, text + 1, &expanded);
        else
            pack_u8(&expanded, (uint8_t)*text++);
    }
    assert_no_error(built->text.error);
    return keep_and_free(built, &expanded);
}

/** The lines of @text that are not blank, folded. */
static string_list split_lines(struct trace_case *built, const char *text)
{
    string_list lines = {0};
    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        size_t length = strcspn(text, "\n");
        add_string(&lines, fold(built, text, length));
        text += length;
    }
    return lines;
}

/** The lines under a `run`, with references expanded and each that ends in *N repeated. */
static string_list expected_lines(struct trace_case *built, const struct statement *run)
{
    const char *body = run->text + strcspn(run->text, "\n");
    string_list written = split_lines(built, expand(built, run->line, body));
    string_list lines = {0};
    VEC_FOR (line, &written) {
        const char *mark = strstr(*line, " *");
        uint64_t repeat = mark ? case_number(&built->text, run->line, mark + strlen(" *")) : 1;
        const char *text = mark ? case_copy(&built->text, *line, (size_t)(mark - *line)) : *line;
        for (uint64_t i = 0; i < repeat; i++)
            add_string(&lines, text);
    }
    VEC_FREE(&written);
    return lines;
}

/** A wildcard stands for any text, and a blank after it is optional. */
static bool line_matches(const char *pattern, const char *line)
{
    const char *retry_pattern = NULL;
    const char *retry_line = NULL;
    while (*pattern || *line) {
        if (strncmp(pattern, WILDCARD, strlen(WILDCARD)) == 0) {
            pattern += strlen(WILDCARD);
            retry_pattern = pattern += *pattern == ' ';
            retry_line = line;
        } else if (*pattern == *line) {
            pattern++, line++;
        } else if (retry_line && *retry_line) {
            pattern = retry_pattern;
            line = ++retry_line;
        } else {
            return false;
        }
    }
    return true;
}

static void show_lines(const char *title, const string_list *lines, size_t wrong)
{
    fprintf(stderr, "%s (%zu lines):\n", title, lines->count);
    size_t first = wrong > SHOWN_LINES / 2 ? wrong - SHOWN_LINES / 2 : 0;
    for (size_t i = first; i < lines->count && i < first + SHOWN_LINES; i++)
        fprintf(stderr, "%c %4zu  %s\n", i == wrong ? '>' : ' ', i + 1, lines->items[i]);
}

static bool output_matches(struct trace_case *built, const struct statement *run,
                           const char *output)
{
    string_list expected = expected_lines(built, run);
    string_list actual = split_lines(built, output);
    size_t same = 0;
    while (same < expected.count && same < actual.count &&
           line_matches(expected.items[same], actual.items[same]))
        same++;
    bool matches = same == expected.count && same == actual.count;
    if (!matches) {
        show_lines("expected", &expected, same);
        show_lines("actual", &actual, same);
    }
    VEC_FREE(&expected);
    VEC_FREE(&actual);
    return matches;
}

/** Unless the case gives that option itself. */
static void add_option(string_list *arguments, const char *name, const char *value)
{
    VEC_FOR (argument, arguments) {
        if (strcmp(*argument, name) == 0)
            return;
    }
    add_string(arguments, name);
    add_string(arguments, value);
}

/** A path that begins with ./ is in the case's folder. */
static const char *argument_of(struct trace_case *built, const char *word, size_t length)
{
    struct packer argument = {0};
    bool is_local = strncmp(word, "./", 2) == 0;
    if (is_local)
        pack_bytes(&argument, built->folder, strlen(built->folder));
    pack_bytes(&argument, word + is_local, length - is_local);
    return keep_and_free(built, &argument);
}

static void add_decoding_options(string_list *arguments, const struct trace_case *built,
                                 enum engine_kind engine)
{
    add_option(arguments, "--symfs", built->symfs_path);
    add_option(arguments, "--buildid-dir", built->symfs_path); // not the user's own
    add_option(arguments, "--engine", engine_name(engine));
    if (built->vmlinux_path && access(built->vmlinux_path, F_OK) == 0)
        add_option(arguments, "--vmlinux", built->vmlinux_path);
}

static struct program_result run_program(struct trace_case *built, const struct statement *run,
                                         enum engine_kind engine)
{
    string_list arguments = {0};
    for (const char *at = run->text; *(at += strspn(at, " \t")) && *at != '\n';) {
        size_t length = strcspn(at, BLANKS);
        add_string(&arguments, argument_of(built, at, length));
        at += length;
    }
    add_option(&arguments, "-i", built->is_pipe ? "-" : built->capture_path);
    if (strcmp(arguments.items[0], "guest") != 0) // which decodes nothing
        add_decoding_options(&arguments, built, engine);
    add_string(&arguments, NULL);

    struct program_result result =
        program_run(arguments.items, built->is_pipe ? built->capture_path : NULL);
    VEC_FREE(&arguments);
    return result;
}

static void check_part(struct trace_case *built, const struct statement *statement,
                       const char *text, bool is_wanted)
{
    const char *part = expand(built, statement->line, statement->text);
    part = fold(built, part, strlen(part));
    if ((strstr(fold(built, text, strlen(text)), part) != NULL) != is_wanted)
        fail_test("%s:%u: %s %s \"%s\":\n%s", built->text.path, statement->line, statement->name,
                  is_wanted ? "lacks" : "has", part, text);
}

static bool is_named(const struct statement *statement, const char *name)
{
    return strcmp(statement->name, name) == 0;
}

static void check_run(struct trace_case *built, const struct statement *run,
                      enum engine_kind engine)
{
    struct program_result result = run_program(built, run, engine);
    int status = 0;
    bool wants_whole_output = true;
    for (const struct statement *next = run->next; next && !is_named(next, "run");
         next = next->next) {
        if (is_named(next, "status")) {
            const char *number = words_take(&built->text, next->words, next->line);
            status = (int)case_number(&built->text, next->line, number);
        } else if (is_named(next, "stderr") || is_named(next, "no-stderr")) {
            check_part(built, next, result.errors, is_named(next, "stderr"));
        } else if (is_named(next, "stdout")) {
            check_part(built, next, result.output, true);
            wants_whole_output = false;
        }
    }
    if (result.status != status)
        fail_test("%s:%u: the exit status is %d, not %d\n%s", built->text.path, run->line,
                  result.status, status, result.errors);
    if (wants_whole_output && !output_matches(built, run, result.output))
        fail_test("%s:%u: the output differs\n%s", built->text.path, run->line, result.errors);
    program_result_free(&result);
}

bool check_runs(struct trace_case *built, enum engine_kind engine)
{
    for (const struct statement *next = built->text.statements; next; next = next->next) {
        if (is_named(next, "shell"))
            shell_run(built->folder, expand(built, next->line, next->text));
        else if (is_named(next, "run"))
            check_run(built, next, engine);
    }
    return case_has(&built->text, "run");
}
