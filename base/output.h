// Buffered output to a file or to memory, with number formatting fast enough for a line a branch.
// The first failure is kept and later output dropped, so callers check once, at output_flush().
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <string.h>

enum {
    OUTPUT_BUFFER_BYTES = 64 * 1024,
    OUTPUT_LONGEST_FIELD = 256
};

struct output {
    int fd;
    byte_vec *memory; // if set, a full buffer is added to this, and the descriptor is not used
    const char *name; // for messages
    int failure;      // an errno, or 0
    size_t used;
    char buffer[OUTPUT_BUFFER_BYTES];
};

/** Writes what is buffered, and reports any failure so far. */
MUST_CHECK struct error *output_flush(struct output *output);

/** For the functions below. */
void output_make_room(struct output *output);

/** Room for OUTPUT_LONGEST_FIELD bytes. Add what you use of it to `used`. */
static inline char *output_room(struct output *output)
{
    if (unlikely(output->used > OUTPUT_BUFFER_BYTES - OUTPUT_LONGEST_FIELD))
        output_make_room(output);
    return output->buffer + output->used;
}

/** Writes all that @from, an output to memory, was given, and empties it. */
void output_move(struct output *output, struct output *from);

void output_bytes(struct output *output, const void *bytes, size_t size);

static inline void output_char(struct output *output, char character)
{
    *output_room(output) = character;
    output->used++;
}

/** Our own text, as it is. */
static inline void output_string(struct output *output, const char *text)
{
    size_t length = strlen(text);
    if (unlikely(length > OUTPUT_LONGEST_FIELD)) {
        output_bytes(output, text, length);
        return;
    }
    memcpy(output_room(output), text, length);
    output->used += length;
}

/** Text from a capture, with each unprintable byte as \xNN. */
void output_text(struct output *output, const char *text);

/** The same, padded on the left to @width, or with a negative one on the right. */
void output_padded_text(struct output *output, const char *text, int width);

void output_repeat(struct output *output, const char *text, size_t count);

/** Numbers, padded on the left with @fill to @width, which is at most 32. */
void output_decimal(struct output *output, uint64_t number, unsigned width, char fill);
void output_signed(struct output *output, int64_t number, unsigned width, char fill);
void output_hex(struct output *output, uint64_t number, unsigned width, char fill);

/** In hex, padded on the left to 16 columns. */
void output_address(struct output *output, uint64_t address);

PRINTF_LIKE(2, 3) void output_printf(struct output *output, const char *format, ...);
