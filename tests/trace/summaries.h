// Reads the JSON of `trace --summary`.
#pragma once

#include "tests/support/program.h"

#include <json-c/json.h>

/** Frees @result, which must be a success. The caller releases the document. */
json_object *summary_parse(struct program_result result);

/** Sums @column of the call @name (NULL: all) over the thread @tid (0: all). */
int64_t summary_sum(json_object *summary, int32_t tid, const char *name, const char *column);

/** Fails the test if there is no such member. */
json_object *member_of(json_object *object, const char *key);
