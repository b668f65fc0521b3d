// The fields of a tracepoint: found once in its format, then read from each payload.
// No read goes past the payload, whatever the format or the payload claims.
#pragma once

#include "tracepoint/formats.h"

enum field_place {
    FIELD_ABSENT,   // the format has no such field, and every read fails
    FIELD_INLINE,   // the value is at `offset`
    FIELD_DATA_LOC, // a word at `offset` locates it, from the payload's start
    FIELD_REL_LOC,  // the same, from the end of that word
};

/** Strings are borrowed from the formats. */
struct tracepoint_field {
    const char *name;
    const char *type; // as C declares it
    enum field_place place;
    uint32_t offset;
    uint32_t size;         // of all elements
    uint32_t element_size; // `size`, unless it is an array
    uint32_t count;        // 1, unless it is an array of fixed length
    bool is_signed;
};

/** The ID of the format @system:@name. False if there is none. */
bool tracepoint_find_id(struct tracepoint_formats *formats, const char *system, const char *name,
                        uint64_t *id);

/** The field @name of format @id, which may be a common one such as "common_flags". */
struct tracepoint_field tracepoint_field_find(struct tracepoint_formats *formats, uint64_t id,
                                              const char *name);

/** Field number @index after the common ones; absent beyond the last. */
struct tracepoint_field tracepoint_field_at(struct tracepoint_formats *formats, uint64_t id,
                                            size_t index);

static inline bool tracepoint_field_exists(const struct tracepoint_field *field)
{
    return field->place != FIELD_ABSENT;
}

/** Element @index of an array of numbers, sign-extended if it is signed. False if not there. */
bool tracepoint_field_element(const struct tracepoint_field *field, struct cursor payload,
                              uint32_t index, uint64_t *value);

/** The first @count elements, likewise. Inline, and quick for 64-bit ones, as a call's are. */
static inline bool tracepoint_field_elements(const struct tracepoint_field *field,
                                             const struct cursor *payload, uint32_t count,
                                             uint64_t *values)
{
    bool are_words = field->place == FIELD_INLINE && field->element_size == sizeof(uint64_t) &&
                     count <= field->count &&
                     (uint64_t)field->offset + (uint64_t)count * sizeof(uint64_t) <= payload->left;
    for (uint32_t i = 0; i < count; i++) {
        if (are_words)
            values[i] = load_u64(payload->at + field->offset + i * sizeof(uint64_t));
        else if (!tracepoint_field_element(field, *payload, i, &values[i]))
            return false;
    }
    return true;
}

static inline bool tracepoint_field_number(const struct tracepoint_field *field,
                                           struct cursor payload, uint64_t *value)
{
    return tracepoint_field_element(field, payload, 0, value);
}

/** The field's bytes, wherever they are. One of size 0 takes the rest of the payload. */
bool tracepoint_field_bytes(const struct tracepoint_field *field, struct cursor payload,
                            struct cursor *bytes);

/** Copies the field up to its NUL into @text, cut to @size (at least 1), and ends it. */
bool tracepoint_field_string(const struct tracepoint_field *field, struct cursor payload,
                             char *text, size_t size);
