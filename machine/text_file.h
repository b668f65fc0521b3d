// Lists such as kallsyms, as people save them: with a byte-order mark, in UTF-16, with any line
// end, with blank lines and with blanks around each line.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdio.h>

/** A zeroed one is empty. Its lines live as long as it does. */
struct text_file {
    byte_vec bytes;
    size_t next;
};

/** Opens a plain file for reading, and never waits as a FIFO would. NULL, with errno, if not. */
FILE *plain_file_open(const char *path);

MUST_CHECK struct error *text_file_read(struct text_file *file, const char *path);

/** Copies @size bytes instead of reading a file. False if there is no memory. */
MUST_CHECK bool text_file_set(struct text_file *file, const void *bytes, size_t size);

/** The next line that is not blank, trimmed, or NULL. The caller may change it. */
char *text_file_next_line(struct text_file *file);

void text_file_free(struct text_file *file);

/** Cuts the first word, which may be empty, off @line. */
char *line_take_word(char **line);

/** Cuts the first word off @line. False unless it is a hex number, with or without 0x. */
bool line_take_hex(char **line, uint64_t *value);
