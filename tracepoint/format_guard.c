#include "tracepoint/format_guard.h"

#include "tracepoint/tokens.h"

#include <stdlib.h>
#include <string.h>

// libtraceevent recurses for each bracket, and for each operator of an argument.
enum {
    MAX_DEPTH = 64,
    MAX_OPERANDS = 512,
    MAX_DIGITS = 5,
};

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

struct declared_field {
    struct token name;
    bool is_dynamic;
};

struct guard {
    struct token at;
    struct declared_field fields[FORMAT_MAX_FIELDS];
    size_t field_count;
    unsigned depth;
    unsigned operands;
};

static bool take(struct guard *guard, const char *text)
{
    return token_take(&guard->at, text);
}

/** As in "size:4". */
static bool take_property(struct guard *guard, const char *name)
{
    return take(guard, name) && take(guard, ":") && guard->at.length <= MAX_DIGITS &&
           strspn(guard->at.text, "0123456789") == guard->at.length &&
           token_take_kind(&guard->at, TOKEN_WORD);
}

/** From after an opening bracket to after the one that closes it, on one line. */
static bool skip_brackets(struct guard *guard, const char *opening, const char *closing)
{
    for (size_t depth = 1; depth > 0; guard->at = token_after(guard->at)) {
        if (guard->at.length == 0 || token_is(guard->at, "\n") || token_is(guard->at, "["))
            return false;
        depth += token_is(guard->at, opening);
        depth -= token_is(guard->at, closing);
    }
    return true;
}

/** As in "char comm[16]", "const char * name" or "__data_loc u8[] data". */
static bool take_declaration(struct guard *guard, struct declared_field *field)
{
    field->is_dynamic = token_is(guard->at, "__data_loc") || token_is(guard->at, "__rel_loc");
    if (token_is(guard->at, "special") || !token_take_kind(&guard->at, TOKEN_WORD))
        return false;
    field->name = (struct token){.kind = TOKEN_BAD};
    while (guard->at.kind == TOKEN_WORD || token_is(guard->at, "*")) {
        field->name = guard->at;
        guard->at = token_after(guard->at);
        if (token_is(field->name, "__attribute__")) {
            if (!take(guard, "(") || !skip_brackets(guard, "(", ")"))
                return false;
            field->name.kind = TOKEN_BAD;
        }
    }
    if (field->name.kind == TOKEN_BAD)
        return false;
    if (take(guard, "[") && !skip_brackets(guard, "[", "]"))
        return false;
    struct token last = guard->at;
    if (token_take_kind(&guard->at, TOKEN_WORD))
        field->name = last;
    return field->name.kind == TOKEN_WORD;
}

/** Up to and including an empty line. */
static bool take_fields(struct guard *guard)
{
    while (!take(guard, "\n")) {
        if (guard->field_count == FORMAT_MAX_FIELDS || !take(guard, "field") || !take(guard, ":") ||
            !take_declaration(guard, &guard->fields[guard->field_count++]) || !take(guard, ";") ||
            !take_property(guard, "offset") || !take(guard, ";") || !take_property(guard, "size") ||
            !take(guard, ";"))
            return false;
        if (token_is(guard->at, "signed") && !(take_property(guard, "signed") && take(guard, ";")))
            return false;
        if (!take(guard, "\n"))
            return false;
    }
    return true;
}

static bool take_head(struct guard *guard)
{
    if (!take(guard, "name") || !take(guard, ":") || !token_take_kind(&guard->at, TOKEN_WORD) ||
        !take(guard, "\n") || !take_property(guard, "ID") || !take(guard, "\n") ||
        !take(guard, "format") || !take(guard, ":") || !take(guard, "\n"))
        return false;
    // libtraceevent looks for every payload's ID where any one format has this field.
    struct token first = guard->at;
    const char *wanted = "field:unsigned short common_type; offset:0; size:2;";
    for (struct token token = token_at(wanted); token.length; token = token_after(token)) {
        if (!token_equals(first, token))
            return false;
        first = token_after(first);
    }
    return take_fields(guard); // the common ones
}

static bool take_field_name(struct guard *guard, bool must_be_dynamic)
{
    for (size_t i = 0; i < guard->field_count; i++) {
        if (token_equals(guard->at, guard->fields[i].name))
            return (guard->fields[i].is_dynamic || !must_be_dynamic) &&
                   token_take_kind(&guard->at, TOKEN_WORD);
    }
    return false;
}

/** Strings that follow each other are one. */
static bool take_string(struct guard *guard)
{
    bool has_one = false;
    while (guard->at.text[0] == '"' && token_take_kind(&guard->at, TOKEN_QUOTED))
        has_one = true;
    return has_one;
}

// NOLINTBEGIN(misc-no-recursion): expressions nest, to at most MAX_DEPTH
static bool take_expression(struct guard *guard);
static bool take_operand(struct guard *guard, bool may_index);

/** As in `, { 1, "ONE" }, { 2, "TWO" }`. Each is parsed on its own. */
static bool take_names_of_values(struct guard *guard)
{
    unsigned operands = guard->operands;
    do {
        guard->operands = operands;
        if (!take(guard, ",") || !take(guard, "{") || !take_expression(guard) || !take(guard, ","))
            return false;
        if ((guard->at.kind == TOKEN_SIGN && !token_is(guard->at, "(")) ||
            !take_operand(guard, false) || !take(guard, "}"))
            return false;
    } while (token_is(guard->at, ","));
    return true;
}

/** sizeof is not among them: libtraceevent 1.7 uses freed memory there. */
static bool take_arguments(struct guard *guard, struct token function)
{
    if (token_is(function, "__print_flags"))
        return take_expression(guard) && take(guard, ",") && take_string(guard) &&
               take_names_of_values(guard);
    if (token_is(function, "__print_symbolic"))
        return take_expression(guard) && take_names_of_values(guard);
    if (token_is(function, "__builtin_expect"))
        return take_operand(guard, false) && take(guard, ",") &&
               token_take_kind(&guard->at, TOKEN_WORD);
    bool is_array = token_is(function, "__print_array");
    if (is_array || token_take_any(&function, ANY_OF("__print_hex", "__print_hex_str")))
        return take_operand(guard, false) && take(guard, ",") && take_expression(guard) &&
               (!is_array || (take(guard, ",") && take_expression(guard)));
    return strncmp(function.text, "__get_", strlen("__get_")) == 0 && take_field_name(guard, true);
}

/** Takes what follows "(" if it is a type and ")". A number or a name alone passes for one. */
static bool take_type(struct guard *guard)
{
    struct token at = guard->at;
    while (at.kind == TOKEN_WORD && !token_is(at, "REC"))
        at = token_after(at);
    if (at.text == guard->at.text)
        return false;
    token_take(&at, "*");
    if (!token_take(&at, ")"))
        return false;
    guard->at = at;
    return true;
}

static bool take_index(struct guard *guard, bool may_index)
{
    if (!take(guard, "["))
        return true;
    return may_index && guard->at.kind == TOKEN_WORD && take_operand(guard, false) &&
           take(guard, "]");
}

static bool take_bracketed(struct guard *guard, bool may_index)
{
    if (token_is(guard->at, "REC") && token_is(token_after(guard->at), ")"))
        return take(guard, "REC") && take(guard, ")") && take(guard, "->") &&
               take_field_name(guard, false) && take_index(guard, may_index);
    if (!take_type(guard))
        return take_expression(guard) && take(guard, ")") && take_index(guard, may_index);
    bool is_cast = guard->at.kind != TOKEN_SIGN || token_is(guard->at, "(");
    return !is_cast || take_operand(guard, may_index);
}

static bool take_bare_operand(struct guard *guard, bool may_index)
{
    if (token_take_any(&guard->at, ANY_OF("-", "+", "~", "!")))
        return take_operand(guard, may_index);
    if (take(guard, "("))
        return take_bracketed(guard, may_index);
    if (take(guard, "REC"))
        return take(guard, "->") && take_field_name(guard, false) && take_index(guard, may_index);
    struct token word = guard->at;
    if (token_take_kind(&guard->at, TOKEN_WORD))
        return !take(guard, "(") || (take_arguments(guard, word) && take(guard, ")"));
    return take_string(guard) || token_take_kind(&guard->at, TOKEN_QUOTED);
}

static bool take_operand(struct guard *guard, bool may_index)
{
    bool is_sound = ++guard->depth <= MAX_DEPTH && ++guard->operands <= MAX_OPERANDS &&
                    take_bare_operand(guard, may_index);
    guard->depth--;
    return is_sound;
}

/** A number other than 0. libtraceevent would make what multiplies or divides next a part of it. */
static bool take_divisor(struct guard *guard)
{
    if (strtoull(guard->at.text, NULL, 0) == 0 || !token_take_kind(&guard->at, TOKEN_WORD) ||
        ++guard->operands > MAX_OPERANDS)
        return false;
    return !token_take_any(&guard->at, ANY_OF("*", "/", "%"));
}

/** The order of the operators does not matter here. An index just after ":" would be a crash. */
static bool take_expression(struct guard *guard)
{
    bool is_sound = take_operand(guard, true);
    while (is_sound) {
        if (token_take_any(&guard->at, ANY_OF("/", "%")))
            is_sound = take_divisor(guard);
        else if (take(guard, "?"))
            is_sound = take_expression(guard) && take(guard, ":") && take_operand(guard, false);
        else if (token_take_any(&guard->at, ANY_OF("+", "-", "*", "&", "|", "^", "&&", "||", "<<",
                                                   ">>", "<", ">", "<=", ">=", "==", "!=")))
            is_sound = take_operand(guard, true);
        else
            break;
    }
    return is_sound;
}
// NOLINTEND(misc-no-recursion)

static bool take_print_format(struct guard *guard)
{
    if (!take(guard, "print") || !take(guard, "fmt") || !take(guard, ":") || !take_string(guard))
        return false;
    while (take(guard, ",")) {
        guard->operands = 0;
        if (!take_expression(guard))
            return false;
    }
    take(guard, "\n");
    return guard->at.kind == TOKEN_END;
}

size_t format_guard_safe_length(const char *text)
{
    struct guard guard = {.at = token_at(text)};
    if (!take_head(&guard) || !take_fields(&guard))
        return 0;
    size_t fields_length = (size_t)(guard.at.text - text);
    return take_print_format(&guard) ? strlen(text) : fields_length;
}
