#include "tracepoint/payload_guard.h"

#include <event-parse.h>
#include <stdlib.h>

#define DIGITS "0123456789"

enum {
    MAX_WIDTH = 4096,
    MAX_WIDTH_DIGITS = 3,
};

/** Of a dynamic field: where its bytes are in the low half, and how many in the high. */
static uint32_t location_of(const struct tep_format_field *field, struct cursor payload)
{
    cursor_skip(&payload, (uint64_t)field->offset);
    return cursor_u32(&payload);
}

static uint32_t length_of(const struct tep_format_field *field, struct cursor payload)
{
    return bit_field(location_of(field, payload), 31, 16);
}

static bool fields_fit(const struct tep_format_field *field, struct cursor payload)
{
    for (; field; field = field->next) {
        uint64_t end = (uint64_t)field->offset + (uint64_t)field->size;
        if (field->offset < 0 || field->size < 0 || end > payload.left)
            return false;
        if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
            continue;
        uint32_t location = location_of(field, payload);
        uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? end : 0;
        if (field->size != sizeof(uint32_t) ||
            base + bit_field(location, 15, 0) + bit_field(location, 31, 16) > payload.left)
            return false;
    }
    return true;
}

bool payload_holds_fields(const struct tep_event *format, struct cursor payload)
{
    return fields_fit(format->format.common_fields, payload) &&
           fields_fit(format->format.fields, payload);
}

static uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// NOLINTBEGIN(misc-no-recursion): format_guard.c bounds the depth

/** A number that the value of @argument does not exceed. */
static uint64_t bound_of(const struct tep_print_arg *argument, struct cursor payload)
{
    unsigned long long value = UINT64_MAX;
    switch (argument->type) {
    case TEP_PRINT_ATOM:
        return strtoull(argument->atom.atom, NULL, 0);
    case TEP_PRINT_FIELD:
        tep_read_number_field(argument->field.field, payload.at, &value);
        return value;
    case TEP_PRINT_DYNAMIC_ARRAY_LEN:
        return length_of(argument->dynarray.field, payload);
    case TEP_PRINT_TYPE:
        return bound_of(argument->typecast.item, payload);
    case TEP_PRINT_OP:
        break;
    default:
        return UINT64_MAX;
    }
    const struct tep_print_arg_op *op = &argument->op;
    if (strcmp(op->op, "?") == 0)
        return bound_of(op->right, payload);
    uint64_t left = bound_of(op->left, payload);
    uint64_t right = bound_of(op->right, payload);
    if (strcmp(op->op, "/") == 0 && op->right->type == TEP_PRINT_ATOM && right)
        return left / right;
    if (strcmp(op->op, "*") == 0)
        return multiply_saturating(left, right);
    if (strcmp(op->op, "<<") == 0 && right < 64)
        return multiply_saturating(left, UINT64_C(1) << right);
    if (strcmp(op->op, "&") == 0)
        return min_u64(left, right);
    return strcmp(op->op, ":") == 0 ? max_u64(left, right) : UINT64_MAX;
}

/** Whether the array @argument has @count elements of @element_size bytes. */
static bool array_has(const struct tep_print_arg *argument, uint64_t count, uint64_t element_size,
                      struct cursor payload)
{
    uint64_t size = multiply_saturating(count, max_u64(element_size, 1));
    if (argument->type == TEP_PRINT_DYNAMIC_ARRAY)
        return size <= length_of(argument->dynarray.field, payload);
    return argument->type == TEP_PRINT_FIELD && argument->field.field &&
           size <= payload.left - (size_t)argument->field.field->offset;
}

static bool index_fits(const struct tep_print_arg_op *op, struct cursor payload)
{
    const struct tep_print_arg *array = op->left;
    while (array->type == TEP_PRINT_TYPE)
        array = array->typecast.item;
    bool is_field = array->type == TEP_PRINT_FIELD && array->field.field;
    return array_has(array, add_saturating(bound_of(op->right, payload), 1),
                     is_field ? array->field.field->elementsize : 1, payload);
}

static bool has_bytes(struct tep_event *format, const char *name, struct cursor payload)
{
    const struct tep_format_field *field = tep_find_any_field(format, name);
    return field && length_of(field, payload) > 0;
}

static bool argument_fits(struct tep_event *format, const struct tep_print_arg *argument,
                          struct cursor payload)
{
    switch (argument->type) {
    case TEP_PRINT_FLAGS:
        return argument_fits(format, argument->flags.field, payload);
    case TEP_PRINT_SYMBOL:
        return argument_fits(format, argument->symbol.field, payload);
    case TEP_PRINT_TYPE:
        return argument_fits(format, argument->typecast.item, payload);
    case TEP_PRINT_HEX:
    case TEP_PRINT_HEX_STR:
        return argument_fits(format, argument->hex.size, payload) &&
               array_has(argument->hex.field, bound_of(argument->hex.size, payload), 1, payload);
    case TEP_PRINT_INT_ARRAY: {
        const struct tep_print_arg_int_array *array = &argument->int_array;
        return argument_fits(format, array->count, payload) &&
               argument_fits(format, array->el_size, payload) &&
               array_has(array->field, bound_of(array->count, payload),
                         bound_of(array->el_size, payload), payload);
    }
    case TEP_PRINT_CPUMASK: // for an empty one it asks for gigabytes
        return has_bytes(format, argument->bitmask.bitmask, payload);
    case TEP_PRINT_OP:
        return argument_fits(format, argument->op.left, payload) &&
               argument_fits(format, argument->op.right, payload) &&
               (strcmp(argument->op.op, "[") != 0 || index_fits(&argument->op, payload));
    default:
        return true;
    }
}
// NOLINTEND(misc-no-recursion)

/** A walk over a print format's conversions, and the arguments that they take. */
struct conversions {
    const char *at;
    const struct tep_print_arg *argument; // NULL once it is in doubt which is next
};

static void pass_argument(struct conversions *walk)
{
    walk->argument = walk->argument ? walk->argument->next : NULL;
}

/** A width or a precision. A negative one would send printf() the wrong arguments. */
static bool take_width(struct conversions *walk, struct cursor payload)
{
    if (*walk->at != '*') {
        size_t digits = strspn(walk->at, DIGITS);
        walk->at += digits;
        return digits <= MAX_WIDTH_DIGITS;
    }
    walk->at++;
    bool fits = walk->argument && bound_of(walk->argument, payload) <= MAX_WIDTH;
    pass_argument(walk);
    return fits;
}

/** From after a "%". */
static bool take_conversion(struct conversions *walk, struct cursor payload)
{
    walk->at += strspn(walk->at, "-#0");
    if (!take_width(walk, payload))
        return false;
    if (*walk->at == '.') {
        walk->at++;
        if (!take_width(walk, payload))
            return false;
    }
    size_t size_letters = strspn(walk->at, "hlLzZ");
    walk->at += size_letters;
    char letter = *walk->at;
    if (!letter || strchr(DIGITS "-#.*%\\", letter) || (size_letters && letter == 's'))
        return false;
    if (strchr("diuxXosp", letter))
        pass_argument(walk);
    else
        walk->argument = NULL; // whether it takes one depends on the library's version
    return true;
}

bool payload_suits_print_format(struct tep_event *format, struct cursor payload)
{
    // The arguments of trace_printk() are packed into the payload, and are read without a check.
    if (format->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT))
        return false;
    struct conversions walk = {format->print_fmt.format, format->print_fmt.args};
    for (const struct tep_print_arg *argument = walk.argument; argument;
         argument = argument->next) {
        if (!argument_fits(format, argument, payload))
            return false;
    }
    while (*(walk.at += strcspn(walk.at, "%\\"))) {
        bool is_escape = walk.at[0] == '\\' || walk.at[1] == '%';
        walk.at += is_escape && walk.at[1] ? 2 : 1;
        if (!is_escape && !take_conversion(&walk, payload))
            return false;
    }
    return true;
}
