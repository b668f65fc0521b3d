// What the text form cannot say: cgroups through `inject`, and the larger simulated captures.
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <json.h>
#include <string.h>

static void inject_writes_the_cgroups_of_its_samples(void **state)
{
    struct trace_case *built =
        story_build_other(*state,
                          "capture time=exact\n"
                          "code app at 0x1000 main: nop; b main\n"
                          "cgroup id=21 path=/a\n"
                          "thread tid=7 maps=app\n"
                          "sys-enter nr=1 cgroup=21\n"
                          "fork tid=8 parent=7\n"
                          "piece start(main, tid=8) ts(100) atom(E) ts(110)\n",
                          0);
    char *path = format_text("%s/injected.data", (const char *)*state);
    struct program_result result = RUN_ETMSCOPE("inject", "-i", built->capture_path, "--symfs",
                                                built->symfs_path, "--itrace=i2i", "-o", path);
    assert_int_equal(result.status, 0);
    program_result_free(&result);

    result = RUN_ETMSCOPE("dump", "--records", "-i", path);
    const char *last_sample = strstr(result.output, "ip: 0x1004");
    assert_non_null(last_sample);
    assert_contains(last_sample, "cgroup: 21 /a\n");
    program_result_free(&result);
    free(path);
    trace_case_free(built);
}

static struct json_object *member(struct json_object *object, const char *key)
{
    struct json_object *value = json_object_object_get(object, key);
    if (!value)
        fail_test("there is no \"%s\"", key);
    return value;
}

static struct json_object *parse_and_free(struct program_result result)
{
    assert_int_equal(result.status, 0);
    struct json_object *document = json_tokener_parse(result.output);
    program_result_free(&result);
    return document;
}

static void assert_same_member(struct json_object *a, struct json_object *b, const char *key)
{
    assert_string_equal(json_object_to_json_string(member(a, key)),
                        json_object_to_json_string(member(b, key)));
}

static void each_simulated_thread_is_in_its_true_cgroup(void **state)
{
    (void)state;
    char *truth_path = shared_path_or_skip("captures/simulated/truth.json");
    char *capture = shared_path_or_skip("captures/simulated/tracepoints.data");
    char *symfs = shared_path_or_skip("captures/simulated/symfs");
    struct json_object *truth = json_object_from_file(truth_path);
    struct json_object *threads =
        member(member(member(truth, "captures"), "tracepoints"), "threads");
    struct json_object *report = parse_and_free(RUN_ETMSCOPE(
        "report", "-i", capture, "--symfs", symfs, "--sort", "cgroup,tid", "--format", "json"));

    struct json_object *rows = member(report, "rows");
    assert_int_equal(json_object_array_length(rows), json_object_object_length(threads));
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        struct json_object *row = json_object_array_get_idx(rows, i);
        struct json_object *thread = member(threads, json_object_get_string(member(row, "tid")));
        assert_same_member(row, thread, "cgroup");
        assert_same_member(row, thread, "instructions");
    }
    json_object_put(report);
    json_object_put(truth);
    free(symfs);
    free(capture);
    free(truth_path);
}

static void the_simulated_chain_leads_to_its_true_guest(void **state)
{
    (void)state;
    char *truth_path = shared_path_or_skip("captures/simulated/wake-chain.json");
    char *capture = shared_path_or_skip("captures/simulated/wake-chain.data");
    struct json_object *truth = json_object_from_file(truth_path);
    struct json_object *answer =
        parse_and_free(RUN_ETMSCOPE("guest", "-i", capture, "--format", "json", "--from",
                                    json_object_get_string(member(truth, "from"))));
    assert_same_member(answer, truth, "vcpu");
    assert_same_member(answer, truth, "tgid");
    assert_same_member(answer, truth, "chain");
    json_object_put(answer);
    json_object_put(truth);
    free(capture);
    free(truth_path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(inject_writes_the_cgroups_of_its_samples),
        cmocka_unit_test(each_simulated_thread_is_in_its_true_cgroup),
        cmocka_unit_test(the_simulated_chain_leads_to_its_true_guest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
