// Builds JSON documents with json-c. A value that could not be allocated becomes null.
#pragma once

#include "base/output.h"

#include <json.h>

/** Keys may be added to a version; none is ever removed or given another meaning. */
enum {
    JSON_FORMAT_VERSION = 1
};

/** An object that has its "version". */
struct json_object *json_document_new(void);

/** Writes @document, and frees it. */
void json_document_write(struct json_object *document, struct output *output);

/** With a NULL @key these append to an array. Each returns what it added. */
struct json_object *json_add(struct json_object *parent, const char *key,
                             struct json_object *value);
struct json_object *json_add_object(struct json_object *parent, const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
void json_add_count(struct json_object *parent, const char *key, uint64_t count);
void json_add_id(struct json_object *parent, const char *key, int64_t id);
void json_add_bool(struct json_object *parent, const char *key, bool value);
void json_add_address(struct json_object *parent, const char *key, uint64_t address);

/** Bytes that are no printable UTF-8 become \xNN. NULL becomes null. */
void json_add_text(struct json_object *parent, const char *key, const char *text);
