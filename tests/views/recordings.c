#include "tests/views/recordings.h"

#include "test-data/generator/trace_case.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

static struct recording recording_at(const char *inputs, const char *folder)
{
    struct recording recording;
    snprintf(recording.capture, PATH_MAX, "%s/perf.data", inputs);
    snprintf(recording.symfs, PATH_MAX, "%s/symfs", inputs);
    snprintf(recording.exported, PATH_MAX, "%s/exported", folder);
    return recording;
}

struct recording recording_of_demo(const char *folder)
{
    char *demo = source_path("test-data/demo");
    struct recording recording = recording_at(demo, folder);
    free(demo);
    return recording;
}

struct recording recording_of_case(const char *folder, const char *text)
{
    char *path = format_text("%s/case.trace", folder);
    write_whole_file(path, text, strlen(text));
    struct trace_case *built = NULL;
    assert_no_error(trace_case_build(path, 0, folder, &built));
    trace_case_free(built);
    free(path);
    return recording_at(folder, folder);
}

struct recording recording_of_deep_recursion(const char *folder)
{
    char *text = format_text("code app at 0x1000  main: bl dive  dive: nop; bl dive\n"
                             "thread tid=7 maps=app\n"
                             "piece start(main, tid=7) atom(E) (atom(EEEEEEEEEE))*%d\n",
                             DEEP_CALLS / 10);
    struct recording recording = recording_of_case(folder, text);
    free(text);
    return recording;
}

static size_t replace_in_file(const char *path, const char *old_name, const char *new_name)
{
    size_t length = strlen(old_name);
    size_t size = 0;
    size_t count = 0;
    char *bytes = read_whole_file(path, &size);
    for (char *at; (at = memmem(bytes, size, old_name, length)); count++)
        memmove(at, new_name, length);
    write_whole_file(path, bytes, size);
    free(bytes);
    return count;
}

void recording_rename(const struct recording *recording, const char *old_name, const char *new_name)
{
    assert_int_equal(strlen(old_name), strlen(new_name));
    char *binary = format_text("%s/app", recording->symfs);
    assert_true(replace_in_file(recording->capture, old_name, new_name) +
                replace_in_file(binary, old_name, new_name));
    free(binary);
}

struct program_result recording_export(const struct recording *recording, const char *format,
                                       const char *option, const char *value)
{
    return RUN_ETMSCOPE("export", "--format", format, "-i", recording->capture, "--symfs",
                        recording->symfs, "-o", recording->exported, option, value);
}

json_object *demo_expected(void)
{
    char *path = source_path("test-data/demo/expected.json");
    json_object *expected = json_object_from_file(path);
    assert_non_null(expected);
    free(path);
    return expected;
}

json_object *member_of(json_object *object, const char *key)
{
    json_object *value;
    if (!json_object_object_get_ex(object, key, &value))
        fail_test("no \"%s\" in %s", key, json_object_to_json_string(object));
    return value;
}
