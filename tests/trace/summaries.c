#include "tests/trace/summaries.h"

#include "tests/support/testing.h"

#include <string.h>

json_object *member_of(json_object *object, const char *key)
{
    json_object *value;
    if (!json_object_object_get_ex(object, key, &value))
        fail_test("no \"%s\" in %s", key, json_object_to_json_string(object));
    return value;
}

json_object *summary_parse(struct program_result result)
{
    if (result.status != 0)
        fail_test("status %d: %s", result.status, result.errors);
    json_object *summary = json_tokener_parse(result.output);
    assert_int_equal(json_object_get_int(member_of(summary, "version")), 1);
    program_result_free(&result);
    return summary;
}

int64_t summary_sum(json_object *summary, int32_t tid, const char *name, const char *column)
{
    int64_t sum = 0;
    json_object *threads = member_of(summary, "threads");
    for (size_t i = 0; i < json_object_array_length(threads); i++) {
        json_object *thread = json_object_array_get_idx(threads, i);
        if (tid && json_object_get_int(member_of(thread, "tid")) != tid)
            continue;
        json_object *rows = member_of(thread, "syscalls");
        for (size_t j = 0; j < json_object_array_length(rows); j++) {
            json_object *row = json_object_array_get_idx(rows, j);
            if (!name || strcmp(json_object_get_string(member_of(row, "name")), name) == 0)
                sum += json_object_get_int64(member_of(row, column));
        }
    }
    return sum;
}
