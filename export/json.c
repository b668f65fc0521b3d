#include "export/json.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct json_object *json_document_new(void)
{
    struct json_object *document = json_object_new_object();
    json_add_id(document, "version", JSON_FORMAT_VERSION);
    return document;
}

void json_document_write(struct json_object *document, struct output *output)
{
    int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *text = document ? json_object_to_json_string_ext(document, flags) : NULL;
    if (text) {
        output_string(output, text);
        output_char(output, '\n');
    } else {
        output->failure = ENOMEM;
    }
    json_object_put(document);
}

struct json_object *json_add(struct json_object *parent, const char *key, struct json_object *value)
{
    if (parent && (key ? json_object_object_add(parent, key, value)
                       : json_object_array_add(parent, value)) == 0)
        return value;
    json_object_put(value);
    return NULL;
}

struct json_object *json_add_object(struct json_object *parent, const char *key)
{
    return json_add(parent, key, json_object_new_object());
}

struct json_object *json_add_array(struct json_object *parent, const char *key)
{
    return json_add(parent, key, json_object_new_array());
}

void json_add_count(struct json_object *parent, const char *key, uint64_t count)
{
    json_add(parent, key, json_object_new_uint64(count));
}

void json_add_id(struct json_object *parent, const char *key, int64_t id)
{
    json_add(parent, key, json_object_new_int64(id));
}

void json_add_bool(struct json_object *parent, const char *key, bool value)
{
    json_add(parent, key, json_object_new_boolean(value));
}

void json_add_address(struct json_object *parent, const char *key, uint64_t address)
{
    char text[sizeof("0xffffffffffffffff")];
    snprintf(text, sizeof(text), "0x%" PRIx64, address);
    json_add(parent, key, json_object_new_string(text));
}

void json_add_text(struct json_object *parent, const char *key, const char *text)
{
    char *escaped = text ? text_escape(text) : NULL;
    json_add(parent, key, escaped ? json_object_new_string(escaped) : NULL);
    free(escaped);
}
