// Reads a JSON object from a file as people save it: UTF-8 with or without a byte-order mark, or
// UTF-16, which PowerShell's `>` writes.
#pragma once

#include "auxtrace/source.h"

#include <json.h>

enum {
    JSON_FILE_MAX_MIB = 256
};

/** Whether @source begins as a JSON object does. */
bool json_file_recognises(const struct source *source);

/** The caller puts the @document. */
MUST_CHECK struct error *json_file_read(const struct source *source, struct json_object **document);
