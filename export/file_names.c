#include "export/file_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_STEM = 100,
    STEM_SIZE = LONGEST_STEM + sizeof("-4294967295"),
};

static bool is_letter_or_digit(char character)
{
    return isascii(character) && isalnum(character);
}

/** Leaves out what surrounds the name, such as the brackets of [vdso]. Returns the length. */
static size_t make_safe(const char *text, char stem[STEM_SIZE])
{
    while (*text && !is_letter_or_digit(*text))
        text++;
    size_t length = strnlen(text, LONGEST_STEM);
    while (length && !is_letter_or_digit(text[length - 1]) && text[length - 1] != '+')
        length--;
    snprintf(stem, STEM_SIZE, "%.*s", (int)length, text);
    if (length == 0)
        snprintf(stem, STEM_SIZE, "unnamed");
    for (char *at = stem; *at; at++) {
        if (!is_letter_or_digit(*at) && !strchr("+-.", *at))
            *at = '_';
    }
    return strlen(stem);
}

/** What stands for @stem in `taken`; 0 if there is no memory. */
static uintptr_t key_of(struct file_names *names, const char *stem)
{
    char folded[STEM_SIZE] = "";
    for (size_t i = 0; stem[i]; i++)
        folded[i] = (char)tolower(stem[i]);
    return (uintptr_t)names_intern(&names->folded, folded);
}

char *file_names_make(struct file_names *names, const char *folder, const char *text,
                      const char *extension)
{
    char stem[STEM_SIZE];
    size_t length = make_safe(text, stem);
    uintptr_t key = key_of(names, stem);
    for (unsigned number = 2; table_get_number(&names->taken, key, 0); number++) {
        snprintf(stem + length, sizeof(stem) - length, "-%u", number);
        key = key_of(names, stem);
    }
    if (!key || !table_put_number(&names->taken, key, 0, 1))
        return NULL;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path = NULL;
    return asprintf(&path, "%s%s%s.%s", folder, slash, stem, extension) < 0 ? NULL : path;
}

void file_names_free(struct file_names *names)
{
    names_free(&names->folded);
    table_free(&names->taken);
}
