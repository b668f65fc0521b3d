// The syntax of a case file (test-data/README.md): statements, and the words in them.
// It gives no statement a meaning.
//
// The text keeps the first failure, with its file and line, so that those who interpret it can
// go on with a default and check once. Look-ups mark the words that they find, so that a misspelt
// word can be refused.
#pragma once

#include "base/arena.h"
#include "base/error.h"

/** `KEY=TEXT(ARGUMENTS)*REPEAT`, in which every part is optional. */
struct word {
    const char *key; // NULL if there is none
    const char *text;
    struct word *arguments;
    uint64_t repeat;
    unsigned line;
    bool used;
    struct word *next;
};

/** A line that starts with a name, and the indented lines after it. */
struct statement {
    const char *name;
    const char *text;   // what follows the name, without comments
    struct word *words; // NULL in statements that hold free text
    unsigned line;
    struct statement *next;
};

struct case_text {
    const char *path;
    struct statement *statements;
    struct arena storage;
    struct error *error;
};

/** Fills a zeroed @text. */
void case_text_read(struct case_text *text, const char *path);
void case_text_free(struct case_text *text);

PRINTF_LIKE(3, 4) void case_fail(struct case_text *text, unsigned line, const char *format, ...);

/** Takes @error, which may be NULL. */
void case_keep_error(struct case_text *text, struct error *error);

/** Zeroed memory that lives as long as @text. NULL, and a failure, if there is none. */
void *case_alloc(struct case_text *text, size_t size);

/** A string that lives as long as @text. Empty, and a failure, if there is no memory. */
const char *case_copy(struct case_text *text, const char *start, size_t length);

/** Moves @statement, which starts as NULL, to the next one called @name. False if there is none. */
bool case_next(const struct case_text *text, const char *name, struct statement **statement);

bool case_has(const struct case_text *text, const char *name);

bool word_is(const struct word *word, const char *text);

/** Decimal, or hex after 0x. A minus sign gives the two's complement. */
uint64_t case_number(struct case_text *text, unsigned line, const char *digits);

/** The word with @key, or NULL. */
struct word *words_find(struct word *words, const char *key);

/** Whether @name stands among @words with no key. */
bool words_flag(struct word *words, const char *name);

const char *words_text(struct word *words, const char *key, const char *fallback);
uint64_t words_number(struct case_text *text, struct word *words, const char *key,
                      uint64_t fallback);

/** The place in @choices, which ends with NULL, of the value of @key. 0 if it is not given. */
unsigned words_choice(struct case_text *text, struct word *words, const char *key,
                      const char *const choices[]);

/** The text of the next unused word with no key. "", and a failure at @line, if there is none. */
const char *words_take(struct case_text *text, struct word *words, unsigned line);

/** Fails at the first word that no look-up has found. */
void words_refuse_unused(struct case_text *text, const struct word *words);
