// `trace` on the simulated capture whose calls and instructions an emulator counted.
#include "tests/support/files.h"
#include "tests/support/testing.h"
#include "tests/trace/summaries.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct truth {
    char *capture;
    char *symfs;
    json_object *document;
    json_object *threads;
};

static struct truth truth_or_skip(void)
{
    char *path = shared_path_or_skip("captures/simulated/truth.json");
    struct truth truth = {
        .capture = shared_path_or_skip("captures/simulated/tracepoints.data"),
        .symfs = shared_path_or_skip("captures/simulated/symfs"),
        .document = json_object_from_file(path),
    };
    truth.threads =
        member_of(member_of(member_of(truth.document, "captures"), "tracepoints"), "threads");
    free(path);
    return truth;
}

static void truth_free(struct truth *truth)
{
    json_object_put(truth->document);
    free(truth->capture);
    free(truth->symfs);
}

static void assert_counts(json_object *summary, int32_t tid, const char *column,
                          json_object *counts)
{
    int64_t total = 0;
    json_object_object_foreach(counts, name, count)
    {
        assert_int_equal(summary_sum(summary, tid, name, column), json_object_get_int64(count));
        total += json_object_get_int64(count);
    }
    assert_int_equal(summary_sum(summary, tid, NULL, column), total);
}

/** Checks the summary of the threads in the cgroup @group, and that it has @count threads. */
static void assert_summary(const char *group, size_t count)
{
    struct truth truth = truth_or_skip();
    json_object *summary = summary_parse(
        RUN_ETMSCOPE("trace", "-i", truth.capture, "--summary", "--format=json", "-G", group));
    assert_int_equal(json_object_array_length(member_of(summary, "threads")), count);
    json_object_object_foreach(truth.threads, key, thread)
    {
        if (strncmp(json_object_get_string(member_of(thread, "cgroup")), group, strlen(group)) != 0)
            continue;
        int32_t tid = (int32_t)strtol(key, NULL, 10);
        assert_counts(summary, tid, "calls", member_of(thread, "syscalls"));
        assert_counts(summary, tid, "errors", member_of(thread, "failures"));
    }
    json_object_put(summary);
    truth_free(&truth);
}

static void the_summary_is_the_truth(void **state)
{
    (void)state;
    assert_summary("/", 3);
    assert_summary("/machine.slice", 2);
}

static int64_t sum_instructions(char *lines)
{
    int64_t sum = 0;
    for (const char *line; (line = strsep(&lines, "\n"));) {
        if (!strstr(line, " since the last call"))
            continue;
        int64_t count = 0;
        for (; *line; line++)
            count = isdigit(*line) ? 10 * count + *line - '0' : count;
        sum += count;
    }
    return sum;
}

/** Each thread ends with a call. */
static void every_instruction_comes_before_some_call(void **state)
{
    (void)state;
    struct truth truth = truth_or_skip();
    json_object_object_foreach(truth.threads, tid, thread)
    {
        struct program_result result = RUN_ETMSCOPE("trace", "-i", truth.capture, "--symfs",
                                                    truth.symfs, "--call-graph", "--tid", tid);
        assert_int_equal(sum_instructions(result.output),
                         json_object_get_int64(member_of(thread, "instructions")));
        program_result_free(&result);
    }
    truth_free(&truth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_is_the_truth),
        cmocka_unit_test(every_instruction_comes_before_some_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
