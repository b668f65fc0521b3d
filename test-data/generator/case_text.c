#include "test-data/generator/case_text.h"

#include "base/packer.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_NESTING = 8
};

void case_keep_error(struct case_text *text, struct error *error)
{
    if (text->error)
        error_free(error);
    else
        text->error = error;
}

void case_fail(struct case_text *text, unsigned line, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0) {
        case_keep_error(text, error_no_memory());
        return;
    }
    case_keep_error(text, error_new(ERROR_FORMAT, "%s:%u: %s", text->path, line, message));
    free(message);
}

void *case_alloc(struct case_text *text, size_t size)
{
    void *memory = arena_alloc(&text->storage, size);
    if (!memory)
        case_keep_error(text, error_no_memory());
    return memory;
}

const char *case_copy(struct case_text *text, const char *start, size_t length)
{
    char *copy = case_alloc(text, length + 1);
    return copy ? memcpy(copy, start, length) : "";
}

uint64_t case_number(struct case_text *text, unsigned line, const char *digits)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(digits, &end, strstr(digits, "0x") ? 16 : 10);
    if (errno || end == digits || *end)
        case_fail(text, line, "\"%s\" is not a number", digits);
    return value;
}

/** Splits one statement into words. */
struct scanner {
    struct case_text *text;
    const char *at;
    unsigned line;
    unsigned depth;                        // of parentheses
    struct word **ends[MAX_NESTING + 1];   // where the next word goes, at each depth
    struct word *parents[MAX_NESTING + 1]; // whose arguments these are
};

static const char *scan_text(struct scanner *scanner)
{
    // Outside parentheses a comma joins the items of a list, as in `maps=app,lib`.
    size_t length = strcspn(scanner->at, scanner->depth ? " \t\n;()*=," : " \t\n;()*=");
    scanner->at += length;
    return case_copy(scanner->text, scanner->at - length, length);
}

static bool scan_mark(struct scanner *scanner, char mark)
{
    bool found = *scanner->at == mark;
    scanner->at += found;
    return found;
}

static void scan_repeat(struct scanner *scanner, struct word *word)
{
    if (scan_mark(scanner, '*'))
        word->repeat = case_number(scanner->text, scanner->line, scan_text(scanner));
}

static void scan_word(struct scanner *scanner)
{
    struct word *word = case_alloc(scanner->text, sizeof(*word));
    if (!word)
        return;
    *word = (struct word){.text = scan_text(scanner), .repeat = 1, .line = scanner->line};
    if (scan_mark(scanner, '=')) {
        word->key = word->text;
        word->text = scan_text(scanner);
    }
    *scanner->ends[scanner->depth] = word;
    scanner->ends[scanner->depth] = &word->next;

    if (!scan_mark(scanner, '(')) {
        scan_repeat(scanner, word);
    } else if (scanner->depth == MAX_NESTING) {
        case_fail(scanner->text, scanner->line, "too many parentheses");
    } else {
        scanner->depth++;
        scanner->parents[scanner->depth] = word;
        scanner->ends[scanner->depth] = &word->arguments;
    }
}

static void scan_words(struct case_text *text, struct statement *statement)
{
    struct scanner scanner = {
        .text = text, .at = statement->text, .line = statement->line, .ends = {&statement->words}};
    while (*scanner.at && !text->error) {
        if (strchr(" \t\n;,", *scanner.at))
            scanner.line += *scanner.at++ == '\n';
        else if (!scan_mark(&scanner, ')'))
            scan_word(&scanner);
        else if (scanner.depth)
            scan_repeat(&scanner, scanner.parents[scanner.depth--]);
        else
            case_fail(text, scanner.line, "a ) has no (");
    }
    if (scanner.depth)
        case_fail(text, scanner.parents[scanner.depth]->line, "a ( has no )");
}

static bool holds_free_text(const char *name)
{
    static const char *const names[] = {"run", "stdout", "stderr", "no-stderr", "shell"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static void split_statements(struct case_text *text, const char *at)
{
    struct statement **end = &text->statements;
    for (unsigned line = 1; *at && !text->error;) {
        if (isspace((unsigned char)*at)) {
            line += *at++ == '\n';
            continue;
        }
        struct statement *statement = case_alloc(text, sizeof(*statement));
        if (!statement)
            return;
        size_t name_length = strcspn(at, " \t\n");
        statement->name = case_copy(text, at, name_length);
        statement->line = line;
        const char *start = at + name_length;
        for (at = start; *at && (at[-1] != '\n' || isspace((unsigned char)*at)); at++)
            line += *at == '\n';
        statement->text = case_copy(text, start, (size_t)(at - start));
        if (!holds_free_text(statement->name))
            scan_words(text, statement);
        *end = statement;
        end = &statement->next;
    }
}

static void read_without_comments(FILE *file, struct packer *contents)
{
    bool in_comment = false;
    for (int c = getc(file); c != EOF; c = getc(file)) {
        in_comment = c == '#' || (in_comment && c != '\n');
        if (!in_comment)
            pack_u8(contents, (uint8_t)c);
    }
    pack_u8(contents, 0);
}

void case_text_read(struct case_text *text, const char *path)
{
    text->path = case_copy(text, path, strlen(path));
    FILE *file = fopen(path, "r");
    if (!file) {
        case_keep_error(text, error_from_errno("cannot open %s", path));
        return;
    }
    struct packer contents = {0};
    read_without_comments(file, &contents);
    if (ferror(file))
        case_keep_error(text, error_from_errno("cannot read %s", path));
    else if (contents.failed)
        case_keep_error(text, error_no_memory());
    else
        split_statements(text, (const char *)contents.bytes.items);
    packer_free(&contents);
    fclose(file);
}

void case_text_free(struct case_text *text)
{
    error_free(text->error);
    arena_free(&text->storage);
}

bool case_next(const struct case_text *text, const char *name, struct statement **statement)
{
    struct statement *next = *statement ? (*statement)->next : text->statements;
    while (next && strcmp(next->name, name) != 0)
        next = next->next;
    *statement = next;
    return next;
}

bool case_has(const struct case_text *text, const char *name)
{
    struct statement *first = NULL;
    return case_next(text, name, &first);
}

bool word_is(const struct word *word, const char *text)
{
    return !word->key && strcmp(word->text, text) == 0;
}

struct word *words_find(struct word *words, const char *key)
{
    for (struct word *word = words; word; word = word->next) {
        if (word->key && strcmp(word->key, key) == 0) {
            word->used = true;
            return word;
        }
    }
    return NULL;
}

bool words_flag(struct word *words, const char *name)
{
    for (struct word *word = words; word; word = word->next) {
        if (word_is(word, name)) {
            word->used = true;
            return true;
        }
    }
    return false;
}

const char *words_text(struct word *words, const char *key, const char *fallback)
{
    const struct word *word = words_find(words, key);
    return word ? word->text : fallback;
}

uint64_t words_number(struct case_text *text, struct word *words, const char *key,
                      uint64_t fallback)
{
    const struct word *word = words_find(words, key);
    return word ? case_number(text, word->line, word->text) : fallback;
}

unsigned words_choice(struct case_text *text, struct word *words, const char *key,
                      const char *const choices[])
{
    const struct word *word = words_find(words, key);
    if (!word)
        return 0;
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(word->text, choices[i]) == 0)
            return i;
    }
    case_fail(text, word->line, "%s cannot be \"%s\"", key, word->text);
    return 0;
}

const char *words_take(struct case_text *text, struct word *words, unsigned line)
{
    for (struct word *word = words; word; word = word->next) {
        if (!word->key && !word->used) {
            word->used = true;
            return word->text;
        }
    }
    case_fail(text, line, "a value is missing");
    return "";
}

void words_refuse_unused(struct case_text *text, const struct word *words)
{
    for (const struct word *word = words; word; word = word->next) {
        if (!word->used)
            case_fail(text, word->line, "\"%s\" means nothing here",
                      word->key ? word->key : word->text);
    }
}
