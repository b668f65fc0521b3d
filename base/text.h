// Text from a capture is untrusted: these keep it from acting on a terminal or breaking a format.
#pragma once

#include "base/common.h"

/** The length of the printable UTF-8 character at @text; 0 for a control or a malformed one. */
size_t text_printable_length(const char *text);

/** Copies @text with each unprintable byte as \xNN. The caller frees it; NULL if no memory. */
char *text_escape(const char *text);

/** The columns that @text takes once it is escaped, counting each character as one. */
size_t text_width(const char *text);

enum {
    GROUPED_NUMBER_SIZE = 27
};

/** Writes @number as 1,234,567, and returns @text. */
const char *text_group_digits(uint64_t number, char text[GROUPED_NUMBER_SIZE]);

/** A number with commas, valid to the end of the enclosing block. */
#define GROUPED(number) text_group_digits(number, (char[GROUPED_NUMBER_SIZE]){0})

static inline const char *plural_s(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/** Finds the known word that is closest to a mistyped one. */
struct nearest_word {
    const char *typed;
    const char *word; // NULL while none is close
    size_t distance;
};

void nearest_word_consider(struct nearest_word *nearest, const char *word);
