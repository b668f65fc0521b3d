#include "export/dump/field_line.h"

void field_name(struct field_line *line, const char *name)
{
    output_string(line->output, line->needs_comma ? ", " : " ");
    output_string(line->output, name);
    output_string(line->output, ": ");
    line->needs_comma = true;
}

void field_unsigned(struct field_line *line, const char *name, uint64_t value)
{
    field_name(line, name);
    output_decimal(line->output, value, 0, ' ');
}

void field_signed(struct field_line *line, const char *name, int64_t value)
{
    field_name(line, name);
    output_signed(line->output, value, 0, ' ');
}

void field_hex(struct field_line *line, const char *name, uint64_t value)
{
    field_name(line, name);
    output_string(line->output, "0x");
    output_hex(line->output, value, 0, ' ');
}

void field_time(struct field_line *line, const char *name, uint64_t time_ns)
{
    field_unsigned(line, name, time_ns / NS_PER_SECOND);
    output_char(line->output, '.');
    output_decimal(line->output, time_ns % NS_PER_SECOND, 9, '0');
}

void field_text(struct field_line *line, const char *name, const char *text)
{
    field_name(line, name);
    output_text(line->output, text);
}

void field_words(struct field_line *line, const char *name, struct cursor words)
{
    field_name(line, name);
    if (words.left < sizeof(uint64_t))
        output_string(line->output, "none");
    for (const char *before = "0x"; words.left >= sizeof(uint64_t); before = " 0x") {
        output_string(line->output, before);
        output_hex(line->output, cursor_u64(&words), 0, ' ');
    }
}

void field_bytes(struct field_line *line, const char *name, struct cursor bytes)
{
    field_name(line, name);
    if (!bytes.left)
        output_string(line->output, "none");
    while (bytes.left)
        output_hex(line->output, cursor_u8(&bytes), 2, '0');
}

void field_flags(struct field_line *line, const char *name, uint64_t value,
                 const char *const *bit_names, size_t count)
{
    field_hex(line, name, value);
    for (unsigned bit = 0; bit < count; bit++) {
        if (bit_is_set(value, bit) && bit_names[bit])
            output_printf(line->output, " %s", bit_names[bit]);
    }
}

void field_line_break(struct field_line *line)
{
    output_string(line->output, "\n   ");
    line->needs_comma = false;
}

static uint64_t number_in(struct cursor bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; bytes.left && shift < 64; shift += 8)
        number |= (uint64_t)cursor_u8(&bytes) << shift;
    return number;
}

static void write_value(struct field_line *line, const struct layout_field *field,
                        struct cursor value)
{
    uint64_t number = number_in(value);
    switch (field->form) {
    case AS_UNSIGNED:
        field_unsigned(line, field->name, number);
        break;
    case AS_SIGNED:
        field_signed(line, field->name,
                     field->size == sizeof(int32_t) ? (int32_t)number : (int64_t)number);
        break;
    case AS_HEX:
        field_hex(line, field->name, number);
        break;
    case AS_TIME:
        field_time(line, field->name, number);
        break;
    case AS_BYTES:
        field_bytes(line, field->name, value);
        break;
    case AS_STRING:
        field_text(line, field->name, cursor_string(&value));
        break;
    case AS_PADDING:
        break;
    }
}

void field_line_write_layout(struct field_line *line, const struct layout_field *layout,
                             struct cursor *bytes)
{
    for (const struct layout_field *field = layout; field->name; field++) {
        struct cursor value = *bytes;
        if (field->size)
            value = cursor_split(bytes, field->size);
        else
            cursor_string(bytes);
        if (bytes->overrun)
            return;
        write_value(line, field, value);
    }
}
