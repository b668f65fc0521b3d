#include "export/json_file.h"

#include "base/packer.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

enum {
    RECOGNITION_BYTES = 256,
    UTF16_MARK = 0xfeff,
    // json-c takes most of a kilobyte for an object, and a hundred bytes for any other value.
    MAX_CONTAINERS = 500000,
    MAX_VALUES = 5000000,
};

static void pack_escape(struct packer *text, uint16_t unit)
{
    char escape[sizeof("\\uffff")];
    pack_bytes(text, escape, (size_t)snprintf(escape, sizeof(escape), "\\u%04x", unit));
}

/** JSON spells any character as its UTF-16 units, so those beyond ASCII need no conversion. */
static void pack_utf16(struct packer *text, const byte_vec *bytes, bool is_big_endian)
{
    for (size_t at = 0; at + 1 < bytes->count; at += 2) {
        const uint8_t *pair = bytes->items + at;
        int unit = pair[!is_big_endian] << 8 | pair[is_big_endian];
        if (isascii(unit))
            pack_u8(text, (uint8_t)unit);
        else if (unit != UTF16_MARK || at > 0)
            pack_escape(text, (uint16_t)unit);
    }
}

/** Spells characters beyond ASCII as escapes, because json-c 0.18 refuses them in strict mode. */
static void pack_utf8(struct packer *text, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t length = isascii(bytes[at]) ? 0 : text_printable_length(bytes + at);
        if (length == 0) {
            pack_u8(text, (uint8_t)bytes[at++]);
            continue;
        }
        unsigned point = (uint8_t)bytes[at++] & 0x7fU >> length;
        while (--length)
            point = point << 6 | ((uint8_t)bytes[at++] & 0x3f);
        if (point > 0xffff) {
            pack_escape(text, (uint16_t)(0xd800 | (point - 0x10000) >> 10));
            point = 0xdc00 | (point & 0x3ff);
        }
        pack_escape(text, (uint16_t)point);
    }
}

static bool begins_with(const byte_vec *bytes, const char *start, size_t size)
{
    return bytes->count >= size && memcmp(bytes->items, start, size) == 0;
}

/** The first @size bytes of @source as UTF-8 with no mark, and then a NUL. */
static struct error *load_text(const struct source *source, uint64_t size, struct packer *text)
{
    byte_vec bytes = {0};
    struct error *error = extent_load(&(struct extent){source, 0, size}, &bytes);
    if (!error && !VEC_RESERVE(&bytes, 1))
        error = error_no_memory();
    if (error) {
        VEC_FREE(&bytes);
        return error;
    }
    bytes.items[bytes.count] = '\0'; // ends a character that is cut short
    bool is_big_endian = begins_with(&bytes, "\xfe\xff", 2) || begins_with(&bytes, "\0{", 2);
    bool is_little_endian = begins_with(&bytes, "\xff\xfe", 2) || begins_with(&bytes, "{\0", 2);
    size_t mark = begins_with(&bytes, UTF8_MARK, strlen(UTF8_MARK)) ? strlen(UTF8_MARK) : 0;
    if (is_big_endian || is_little_endian)
        pack_utf16(text, &bytes, is_big_endian);
    else
        pack_utf8(text, (const char *)bytes.items + mark, bytes.count - mark);
    pack_u8(text, 0);
    VEC_FREE(&bytes);
    return text->failed ? error_no_memory() : NULL;
}

/** A bare trace buffer may begin with a brace too, so this looks at what follows it. */
static bool begins_as_object(const char *text)
{
    text += strspn(text, BLANKS);
    if (*text++ != '{')
        return false;
    text += strspn(text, BLANKS);
    return *text == '"' || *text == '}';
}

bool json_file_recognises(const struct source *source)
{
    struct packer text = {0};
    struct error *error = load_text(source, min_u64(source->size, RECOGNITION_BYTES), &text);
    bool is_json = !error && begins_as_object((const char *)text.bytes.items);
    error_free(error);
    packer_free(&text);
    return is_json;
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

/** By their signs alone. Those in strings count too, and are few. */
static struct error *check_counts(const char *name, const char *text)
{
    size_t containers = 0;
    size_t values = 0;
    for (; *text; text++) {
        containers += *text == '{' || *text == '[';
        values += *text == ',';
    }
    if (containers <= MAX_CONTAINERS && values < MAX_VALUES)
        return NULL;
    return error_new(ERROR_UNSUPPORTED,
                     "%s is past the limit for JSON, which is %s objects and lists, and %s values",
                     name, GROUPED(MAX_CONTAINERS), GROUPED(MAX_VALUES));
}

/** @size counts the NUL that ends @text. */
static struct error *parse(const char *name, const char *text, size_t size,
                           struct json_object **document)
{
    TRY(check_counts(name, text));
    struct json_tokener *tokener = json_tokener_new();
    TRY_ALLOC(tokener);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    *document = json_tokener_parse_ex(tokener, text, (int)size);
    const char *fault = json_tokener_error_desc(json_tokener_get_error(tokener));
    size_t line = line_at(text, (size_t)min_u64(json_tokener_get_parse_end(tokener), size));
    json_tokener_free(tokener);
    if (!*document)
        return error_new(ERROR_FORMAT, "%s:%zu: this is not valid JSON (%s); save the file again",
                         name, line, fault);
    return NULL;
}

struct error *json_file_read(const struct source *source, struct json_object **document)
{
    if (source->size > JSON_FILE_MAX_MIB * MIB)
        return error_new(ERROR_UNSUPPORTED, "%s is longer than the limit of %d MiB for JSON",
                         source->name, JSON_FILE_MAX_MIB);
    struct packer text = {0};
    struct error *error = load_text(source, source->size, &text);
    if (!error)
        error = parse(source->name, (const char *)text.bytes.items, text.bytes.count, document);
    packer_free(&text);
    return error;
}
