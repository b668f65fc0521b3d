#include "base/output.h"

#include "base/text.h"

#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WIDEST_NUMBER = 32
};

static void deliver(struct output *output, const void *bytes, size_t size)
{
    if (output->memory) {
        if (!byte_vec_append(output->memory, bytes, size))
            output->failure = ENOMEM;
        return;
    }
    for (size_t done = 0; done < size && !output->failure;) {
        ssize_t written = write(output->fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            output->failure = errno;
    }
}

void output_make_room(struct output *output)
{
    deliver(output, output->buffer, output->used);
    output->used = 0;
}

void output_move(struct output *output, struct output *from)
{
    output_make_room(output);
    deliver(output, from->memory->items, from->memory->count);
    deliver(output, from->buffer, from->used);
    from->memory->count = from->used = 0;
    if (!output->failure)
        output->failure = from->failure;
}

struct error *output_flush(struct output *output)
{
    output_make_room(output);
    errno = output->failure;
    return output->failure ? error_from_errno("cannot write to %s", output->name) : NULL;
}

void output_bytes(struct output *output, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        char *room = output_room(output);
        size_t part = (size_t)min_u64(size - done, OUTPUT_BUFFER_BYTES - output->used);
        memcpy(room, (const char *)bytes + done, part);
        output->used += part;
        done += part;
    }
}

void output_text(struct output *output, const char *text)
{
    while (*text) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] <= '~')
            plain++;
        if (plain == 0)
            plain = text_printable_length(text);
        if (plain) {
            output_bytes(output, text, plain);
            text += plain;
        } else {
            output_string(output, "\\x");
            output_hex(output, (uint8_t)*text++, 2, '0');
        }
    }
}

void output_repeat(struct output *output, const char *text, size_t count)
{
    while (count-- > 0)
        output_string(output, text);
}

void output_padded_text(struct output *output, const char *text, int width)
{
    size_t columns = (size_t)abs(width);
    size_t padding = columns - (size_t)min_u64(text_width(text), columns);
    output_repeat(output, " ", width > 0 ? padding : 0);
    output_text(output, text);
    output_repeat(output, " ", width < 0 ? padding : 0);
}

/** Makes a field for @digits digits, and returns its end. */
static char *number_field(struct output *output, unsigned digits, unsigned width, char fill)
{
    char *start = output_room(output);
    memset(start, fill, WIDEST_NUMBER);
    size_t length = digits > width ? digits : width;
    output->used += length;
    return start + length;
}

static unsigned decimal_digits(uint64_t number)
{
    unsigned digits = 1;
    for (uint64_t limit = 10; digits < 20 && number >= limit; limit *= 10)
        digits++;
    return digits;
}

static char *write_decimal(char *end, uint64_t number)
{
    // Two digits at a time halve the chain of divisions.
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + number % 10);
    if (number >= 10)
        *--end = (char)('0' + number / 10);
    return end;
}

void output_decimal(struct output *output, uint64_t number, unsigned width, char fill)
{
    write_decimal(number_field(output, decimal_digits(number), width, fill), number);
}

void output_signed(struct output *output, int64_t number, unsigned width, char fill)
{
    if (number >= 0) {
        output_decimal(output, (uint64_t)number, width, fill);
        return;
    }
    uint64_t magnitude = -(uint64_t)number;
    write_decimal(number_field(output, decimal_digits(magnitude) + 1, width, ' '), magnitude)[-1] =
        '-';
}

/** The eight hex digits of @number, in the order in which they lie in memory. */
static uint64_t hex_digits(uint32_t number)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t nibbles = number;
    nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
    nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
    nibbles = (nibbles | nibbles << 4) & 0x0f * ones;
    uint64_t letters = (nibbles + 6 * ones) >> 4 & ones;
    return htobe64(nibbles + '0' * ones + letters * ('a' - '0' - 10));
}

/** Blanks the first @count of eight digits, which are zeros. */
static uint64_t blank_zeros(uint64_t digits, unsigned count)
{
    uint64_t leading = count < 8 ? (UINT64_C(1) << 8 * count) - 1 : UINT64_MAX;
    return digits - htole64(leading & UINT64_C(0x1010101010101010)); // '0' - ' ' in each
}

static unsigned hex_digit_count(uint64_t number)
{
    return (unsigned)(67 - __builtin_clzll(number | 1)) / 4;
}

void output_address(struct output *output, uint64_t address)
{
    unsigned blanks = 16 - hex_digit_count(address);
    uint64_t halves[2] = {blank_zeros(hex_digits((uint32_t)(address >> 32)), blanks),
                          blank_zeros(hex_digits((uint32_t)address), blanks > 8 ? blanks - 8 : 0)};
    memcpy(output_room(output), halves, sizeof(halves));
    output->used += sizeof(halves);
}

void output_hex(struct output *output, uint64_t number, unsigned width, char fill)
{
    unsigned digits = hex_digit_count(number);
    char *end = number_field(output, digits, width, fill);
    for (; digits > 0; digits--, number >>= 4)
        *--end = "0123456789abcdef"[number & 0xf];
}

void output_printf(struct output *output, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        output->failure = ENOMEM;
        return;
    }
    output_bytes(output, text, (size_t)length);
    free(text);
}
