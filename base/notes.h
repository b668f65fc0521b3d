// Warnings that the library gathers for its caller to show. A zeroed list is empty.
#pragma once

#include "base/vec.h"

typedef VEC(char *) note_list;

/** Adds a note unless the list has it or is full. A damaged file cannot flood the list. */
PRINTF_LIKE(2, 3) void notes_add(note_list *notes, const char *format, ...);

void notes_free(note_list *notes);
