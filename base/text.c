#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ESCAPE_LENGTH = 4,
    LONGEST_COMPARED_WORD = 128
};

static bool is_printable_code_point(uint32_t point)
{
    bool is_c1_control = point < 0xa0;
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    // Line separators, and the marks that make a terminal reverse what follows.
    bool is_layout = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return !is_c1_control && !is_surrogate && !is_layout && point <= 0x10ffff;
}

size_t text_printable_length(const char *text)
{
    static const uint32_t least_point[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (likely(bytes[0] < 0x80))
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3f);
    }
    return point >= least_point[length] && is_printable_code_point(point) ? length : 0;
}

char *text_escape(const char *text)
{
    char *escaped = malloc(strlen(text) * ESCAPE_LENGTH + 1);
    if (!escaped)
        return NULL;
    char *at = escaped;
    while (*text) {
        size_t length = text_printable_length(text);
        if (length) {
            at = mempcpy(at, text, length);
            text += length;
        } else {
            at += snprintf(at, ESCAPE_LENGTH + 1, "\\x%02x", (uint8_t)*text++);
        }
    }
    *at = '\0';
    return escaped;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        size_t length = text_printable_length(text);
        width += length ? 1 : ESCAPE_LENGTH;
        text += length ? length : 1;
    }
    return width;
}

const char *text_group_digits(uint64_t number, char text[GROUPED_NUMBER_SIZE])
{
    char digits[GROUPED_NUMBER_SIZE];
    int count = snprintf(digits, sizeof(digits), "%" PRIu64, number);
    char *at = text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    *at = '\0';
    return text;
}

static bool letters_match(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/**
 * Levenshtein's, but swapping two neighbours is one edit and letter case is none. For words no
 * longer than LONGEST_COMPARED_WORD.
 */
static size_t edit_distance(const char *a, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_COMPARED_WORD + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    size_t i = 0;
    for (; a[i]; i++) {
        const size_t *above = rows[i % 3];
        size_t *row = rows[(i + 1) % 3];
        row[0] = i + 1;
        for (size_t j = 0; j < b_length; j++) {
            uint64_t least =
                min_u64(above[j] + !letters_match(a[i], b[j]), min_u64(above[j + 1], row[j]) + 1);
            if (i && j && letters_match(a[i], b[j - 1]) && letters_match(a[i - 1], b[j]))
                least = min_u64(least, rows[(i - 1) % 3][j - 1] + 1);
            row[j + 1] = (size_t)least;
        }
    }
    return rows[i % 3][b_length];
}

void nearest_word_consider(struct nearest_word *nearest, const char *word)
{
    size_t typed_length = strlen(nearest->typed);
    size_t length = strlen(word);
    if (typed_length > LONGEST_COMPARED_WORD || length > LONGEST_COMPARED_WORD)
        return;
    size_t distance = edit_distance(nearest->typed, word, length);
    bool is_close = distance <= (typed_length + 2) / 3 ||
                    (typed_length >= 3 && strncmp(word, nearest->typed, typed_length) == 0);
    if (is_close && (!nearest->word || distance < nearest->distance)) {
        nearest->word = word;
        nearest->distance = distance;
    }
}
