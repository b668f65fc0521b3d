#include "export/views/perfetto_arguments.h"

#include "tracepoint/fields.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_text(const struct tracepoint_field *field)
{
    return strstr(field->type, "char[") && !strstr(field->type, "unsigned char");
}

static size_t read_text(const struct tracepoint_field *field, struct cursor payload,
                        struct perfetto_argument *argument)
{
    argument->kind = ARGUMENT_TEXT;
    snprintf(argument->name, sizeof(argument->name), "%s", field->name);
    if (!tracepoint_field_string(field, payload, argument->text, sizeof(argument->text)))
        return 0;
    size_t length = strlen(argument->text);
    if (length && argument->text[length - 1] == '\n') // as markers end
        argument->text[length - 1] = '\0';
    return 1;
}

static size_t read_numbers(const struct tracepoint_field *field, struct cursor payload,
                           struct perfetto_argument *arguments, size_t room)
{
    uint32_t count = 0;
    for (; count < room; count++) {
        struct perfetto_argument *argument = &arguments[count];
        if (!tracepoint_field_element(field, payload, count, &argument->number))
            break;
        argument->kind = strchr(field->type, '*') ? ARGUMENT_ADDRESS
                         : field->is_signed       ? ARGUMENT_SIGNED
                                                  : ARGUMENT_UNSIGNED;
        if (field->count > 1)
            snprintf(argument->name, sizeof(argument->name), "%.32s_%" PRIu32, field->name, count);
        else
            snprintf(argument->name, sizeof(argument->name), "%s", field->name);
    }
    return count;
}

size_t perfetto_arguments_of_tracepoint(struct tracepoint_formats *formats, uint64_t id,
                                        struct cursor payload,
                                        struct perfetto_argument arguments[MAX_ARGUMENTS])
{
    size_t count = 0;
    for (size_t index = 0; index < MAX_ARGUMENTS && count < MAX_ARGUMENTS; index++) {
        struct tracepoint_field field = tracepoint_field_at(formats, id, index);
        if (!tracepoint_field_exists(&field))
            break;
        count += is_text(&field)
                     ? read_text(&field, payload, &arguments[count])
                     : read_numbers(&field, payload, &arguments[count], MAX_ARGUMENTS - count);
    }
    return count;
}
