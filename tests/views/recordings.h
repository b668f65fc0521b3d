// Captures for the tests of the views, and their export. All files go in the test's scratch folder.
#pragma once

#include "tests/support/program.h"

#include <json-c/json.h>
#include <limits.h>

struct recording {
    char capture[PATH_MAX];
    char symfs[PATH_MAX];
    char exported[PATH_MAX];
};

struct recording recording_of_demo(const char *folder);

/** @text is a case, in the form that test-data/README.md describes. */
struct recording recording_of_case(const char *folder, const char *text);

/** Thread 7, "app", in which main calls dive, which calls itself: DEEP_CALLS calls in all. */
struct recording recording_of_deep_recursion(const char *folder);

enum {
    DEEP_CALLS = 100000
};

/** Gives a comm or a symbol of the binary /app a name that a case cannot spell, of equal length. */
void recording_rename(const struct recording *recording, const char *old_name,
                      const char *new_name);

/** Runs `export`, with one more option unless @option is NULL. */
struct program_result recording_export(const struct recording *recording, const char *format,
                                       const char *option, const char *value);

/** The demo's expected.json. The caller releases it. */
json_object *demo_expected(void);

/** Fails the test if there is no such member. */
json_object *member_of(json_object *object, const char *key);
