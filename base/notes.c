#include "base/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_NOTES = 64
};

static bool notes_have(const note_list *notes, const char *text)
{
    VEC_FOR (note, notes) {
        if (strcmp(*note, text) == 0)
            return true;
    }
    return false;
}

void notes_add(note_list *notes, const char *format, ...)
{
    if (notes->count >= MAX_NOTES)
        return;
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0 && (notes_have(notes, text) || !VEC_PUSH(notes, text)))
        free(text);
}

void notes_free(note_list *notes)
{
    VEC_FOR (note, notes)
        free(*note);
    VEC_FREE(notes);
}
