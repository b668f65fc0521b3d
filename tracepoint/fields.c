#include "tracepoint/fields.h"

#include <event-parse.h>

bool tracepoint_find_id(struct tracepoint_formats *formats, const char *system, const char *name,
                        uint64_t *id)
{
    struct tep_handle *tep = tracepoint_formats_handle(formats);
    const struct tep_event *format = tep ? tep_find_event_by_name(tep, system, name) : NULL;
    if (format)
        *id = (uint64_t)format->id;
    return format != NULL;
}

static enum field_place place_of(const struct tep_format_field *field)
{
    if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
        return FIELD_INLINE;
    return field->flags & TEP_FIELD_IS_RELATIVE ? FIELD_REL_LOC : FIELD_DATA_LOC;
}

static struct tracepoint_field describe(const struct tep_format_field *field)
{
    if (!field || field->offset < 0 || field->size < 0)
        return (struct tracepoint_field){.name = "", .type = "", .place = FIELD_ABSENT};
    enum field_place place = place_of(field);
    bool is_array = place == FIELD_INLINE && field->arraylen > 0;
    uint32_t count = is_array ? field->arraylen : 1;
    return (struct tracepoint_field){
        .name = field->name ? field->name : "",
        .type = field->type ? field->type : "",
        .place = place,
        .offset = (uint32_t)field->offset,
        .size = (uint32_t)field->size,
        .element_size = (uint32_t)field->size / count,
        .count = count,
        .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
    };
}

struct tracepoint_field tracepoint_field_find(struct tracepoint_formats *formats, uint64_t id,
                                              const char *name)
{
    struct tep_event *format = tracepoint_formats_find(formats, id);
    return describe(format ? tep_find_any_field(format, name) : NULL);
}

struct tracepoint_field tracepoint_field_at(struct tracepoint_formats *formats, uint64_t id,
                                            size_t index)
{
    const struct tep_event *format = tracepoint_formats_find(formats, id);
    const struct tep_format_field *field = format ? format->format.fields : NULL;
    for (; field && index > 0; index--)
        field = field->next;
    return describe(field);
}

bool tracepoint_field_element(const struct tracepoint_field *field, struct cursor payload,
                              uint32_t index, uint64_t *value)
{
    if (field->place != FIELD_INLINE || index >= field->count)
        return false;
    cursor_skip(&payload, field->offset + (uint64_t)index * field->element_size);
    const uint8_t *bytes = cursor_bytes(&payload, field->element_size);
    if (!bytes)
        return false;
    switch (field->element_size) {
    case sizeof(uint8_t):
        *value = field->is_signed ? (uint64_t)(int8_t)*bytes : *bytes;
        return true;
    case sizeof(uint16_t):
        *value = field->is_signed ? (uint64_t)(int16_t)load_u16(bytes) : load_u16(bytes);
        return true;
    case sizeof(uint32_t):
        *value = field->is_signed ? (uint64_t)(int32_t)load_u32(bytes) : load_u32(bytes);
        return true;
    case sizeof(uint64_t):
        *value = load_u64(bytes);
        return true;
    default:
        return false;
    }
}

bool tracepoint_field_bytes(const struct tracepoint_field *field, struct cursor payload,
                            struct cursor *bytes)
{
    struct cursor rest = payload;
    cursor_skip(&rest, field->offset);
    if (field->place == FIELD_INLINE) {
        *bytes = cursor_split(&rest, field->size ? field->size : rest.left);
        return !bytes->overrun;
    }
    if (field->place == FIELD_ABSENT || field->size != sizeof(uint32_t))
        return false;
    uint32_t location = cursor_u32(&rest);
    struct cursor base = field->place == FIELD_REL_LOC ? rest : payload;
    cursor_skip(&base, bit_field(location, 15, 0));
    *bytes = cursor_split(&base, bit_field(location, 31, 16));
    return !rest.overrun && !bytes->overrun;
}

bool tracepoint_field_string(const struct tracepoint_field *field, struct cursor payload,
                             char *text, size_t size)
{
    struct cursor bytes;
    text[0] = '\0';
    if (!tracepoint_field_bytes(field, payload, &bytes))
        return false;
    if (bytes.left) {
        size_t length = strnlen((const char *)bytes.at, (size_t)min_u64(bytes.left, size - 1));
        memcpy(text, bytes.at, length);
        text[length] = '\0';
    }
    return true;
}
