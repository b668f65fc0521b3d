// What the tests of annotation and coverage share. Each fails the test if it cannot do its job.
#pragma once

#include "machine/image.h"
#include "tests/support/program.h"

#include <json.h>
#include <string.h>

/** Compiles test-data/coverage/classify.c into @folder/symfs/app, with the source beside it. */
void fixture_compile(const char *folder, const char *flags);

/** The contents of @name in @folder, which the caller frees. */
char *fixture_read(const char *folder, const char *name);

/** The image of the file /app below @symfs, in @set, which the caller frees. */
struct image *fixture_image(struct image_set *set, const char *symfs);

/** The document that @result, which it frees, has printed with exit status 0. */
json_object *fixture_json(struct program_result result);

json_object *member_of(json_object *object, const char *key);
