// Lines of "name: value" fields for `dump --records`, and tables that describe plain layouts.
#pragma once

#include "base/cursor.h"
#include "base/output.h"

/** A record's line, and the indented ones under it. The last is left for the caller to end. */
struct field_line {
    struct output *output;
    bool needs_comma;
};

/** Writes "@name: ", for the caller to add the value. */
void field_name(struct field_line *line, const char *name);

void field_unsigned(struct field_line *line, const char *name, uint64_t value);
void field_signed(struct field_line *line, const char *name, int64_t value);
void field_hex(struct field_line *line, const char *name, uint64_t value);
void field_time(struct field_line *line, const char *name, uint64_t time_ns);
void field_text(struct field_line *line, const char *name, const char *text);

/** Each whole 64-bit word, in hex. */
void field_words(struct field_line *line, const char *name, struct cursor words);

/** Two hex digits a byte, with nothing between them. */
void field_bytes(struct field_line *line, const char *name, struct cursor bytes);

/** @value in hex, then the names of its bits. @bit_names has @count entries, which may be NULL. */
void field_flags(struct field_line *line, const char *name, uint64_t value,
                 const char *const *bit_names, size_t count);

/** Goes on in a new, indented line. */
void field_line_break(struct field_line *line);

enum value_form {
    AS_UNSIGNED,
    AS_SIGNED,
    AS_HEX,
    AS_TIME,
    AS_BYTES,
    AS_STRING, // up to a NUL; with a size, in a field that wide
    AS_PADDING,
};

/** A layout is an array of these that ends in one with no name. */
struct layout_field {
    const char *name;
    enum value_form form;
    uint8_t size;
};

/** Consumes and writes the fields of @layout. It stops, with an overrun, where @bytes do. */
void field_line_write_layout(struct field_line *line, const struct layout_field *layout,
                             struct cursor *bytes);
