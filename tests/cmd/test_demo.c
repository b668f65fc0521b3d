// The demo capture, with each engine, against the counts that were taken from qemu's log.
#include "base/cursor.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <elf.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>

enum {
    THREAD_COUNT = 4
};

struct demo {
    const char *engine;
    char *capture;
    char *symfs;
    char *binary; // the traced program's bytes
    size_t binary_size;
    json_object *expected;
};

/** A line of `script -F tid,time,event,ip --ns`. */
struct sample {
    int64_t tid;
    uint64_t time_ns;
    const char *event;
    uint64_t ip;
};

struct thread_progress {
    uint64_t last_ip;
    bool in_syscall;
    int64_t instructions;
    int64_t syscalls;
};

static json_object *member(json_object *object, const char *key)
{
    json_object *value;
    if (!json_object_object_get_ex(object, key, &value))
        fail_test("no \"%s\" in %s", key, json_object_to_json_string(object));
    return value;
}

static int64_t number(json_object *object, const char *key)
{
    return json_object_get_int64(member(object, key));
}

static const char *string(json_object *object, const char *key)
{
    return json_object_get_string(member(object, key));
}

static json_object *expected_thread(const struct demo *demo, size_t index)
{
    return json_object_array_get_idx(member(demo->expected, "threads"), index);
}

static json_object *run_report(const struct demo *demo, const char *keys)
{
    struct program_result result =
        RUN_ETMSCOPE("report", "-i", demo->capture, "--symfs", demo->symfs, "--engine",
                     demo->engine, "--sort", keys, "--format", "json");
    assert_string_equal(result.errors, ""); // so there is no gap either
    assert_int_equal(result.status, 0);
    json_object *report = json_tokener_parse(result.output);
    assert_non_null(report);
    program_result_free(&result);
    return report;
}

/** The row of @thread, and of @symbol unless that is NULL. */
static json_object *find_row(json_object *report, json_object *thread, const char *symbol)
{
    json_object *rows = member(report, "rows");
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        if (number(row, "tid") == number(thread, "tid") &&
            (!symbol || strcmp(string(row, "sym"), symbol) == 0))
            return row;
    }
    fail_test("no row for %s in thread %s", symbol ? symbol : "anything", string(thread, "comm"));
}

static void report_counts_each_thread(void **state)
{
    const struct demo *demo = *state;
    json_object *report = run_report(demo, "tid");
    assert_int_equal(json_object_array_length(member(report, "rows")), THREAD_COUNT);
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        json_object *thread = expected_thread(demo, i);
        json_object *row = find_row(report, thread, NULL);
        assert_int_equal(number(row, "instructions"), number(thread, "instructions"));
        assert_int_equal(number(row, "branches"), number(thread, "branches"));
    }
    json_object_put(report);
}

static void report_counts_each_function(void **state)
{
    const struct demo *demo = *state;
    json_object *report = run_report(demo, "tid,sym");
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        json_object *thread = expected_thread(demo, i);
        json_object *functions = member(thread, "functions");
        assert_true(json_object_object_length(functions) > 0);
        struct json_object_iterator at = json_object_iter_begin(functions);
        struct json_object_iterator end = json_object_iter_end(functions);
        for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
            const char *name = json_object_iter_peek_name(&at);
            assert_int_equal(number(find_row(report, thread, name), "instructions"),
                             number(functions, name));
        }
    }
    json_object_put(report);
}

static struct sample parse_sample(char *line)
{
    struct sample sample;
    sample.tid = strtoll(line, &line, 10);
    sample.time_ns = strtoull(line, &line, 10) * NS_PER_SECOND;
    assert_int_equal(*line, '.');
    sample.time_ns += strtoull(line + 1, &line, 10);
    sample.event = line + strspn(line, ": ");
    const char *last_field = strrchr(line, ' ');
    if (!last_field)
        fail_test("no ip after \"%s\"", line);
    sample.ip = strtoull(last_field, NULL, 16);
    return sample;
}

static bool is_event(const struct sample *sample, const char *name)
{
    return strncmp(sample->event, name, strlen(name)) == 0;
}

static bool is_svc(const struct demo *demo, uint64_t address)
{
    // The program's first segment holds its code.
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    memcpy(&header, demo->binary, sizeof(header));
    memcpy(&segment, demo->binary + header.e_phoff, sizeof(segment));
    struct cursor code = cursor_over(demo->binary, demo->binary_size);
    cursor_skip(&code, address - segment.p_vaddr + segment.p_offset);
    return cursor_u32(&code) == 0xd4000001;
}

static void follow_sample(const struct demo *demo, struct thread_progress *thread,
                          const struct sample *sample)
{
    if (is_event(sample, "instructions")) {
        if (thread->in_syscall)
            fail_test("%" PRIx64 " runs inside a system call", sample->ip);
        thread->last_ip = sample->ip;
        thread->instructions++;
    } else if (is_event(sample, "raw_syscalls:sys_enter")) {
        if (!is_svc(demo, thread->last_ip))
            fail_test("a sys_enter follows %" PRIx64 ", which is no svc", thread->last_ip);
        thread->last_ip = 0;
        thread->in_syscall = true;
        thread->syscalls++;
    } else if (is_event(sample, "raw_syscalls:sys_exit")) {
        thread->in_syscall = false;
    }
}

static void script_puts_tracepoints_between_instructions(void **state)
{
    const struct demo *demo = *state;
    struct program_result result =
        RUN_ETMSCOPE("script", "-i", demo->capture, "--symfs", demo->symfs, "--engine",
                     demo->engine, "--itrace=i1i", "--ns", "-F", "tid,time,event,ip");
    assert_int_equal(result.status, 0);

    // A thread starts inside the execve or clone that made it. Their IDs are consecutive.
    struct thread_progress threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
        threads[i] = (struct thread_progress){.in_syscall = true};
    int64_t first_tid = number(expected_thread(demo, 0), "tid");
    uint64_t time_ns = 0;
    for (char *line = result.output, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = 0;
        struct sample sample = parse_sample(line);
        if (sample.time_ns < time_ns)
            fail_test("time goes back from %" PRIu64 " at: %s", time_ns, line);
        time_ns = sample.time_ns;
        if (sample.tid < first_tid || sample.tid >= first_tid + THREAD_COUNT)
            fail_test("unknown thread at: %s", line);
        follow_sample(demo, &threads[sample.tid - first_tid], &sample);
    }
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(threads[i].instructions, number(expected_thread(demo, i), "instructions"));
        assert_int_equal(threads[i].syscalls, number(expected_thread(demo, i), "syscalls"));
    }
    program_result_free(&result);
}

/** The test's initial state names the engine. */
static int load_demo(void **state)
{
    struct demo *demo = calloc(1, sizeof(*demo));
    if (!demo)
        return -1;
    demo->engine = *state;
    demo->capture = source_path("test-data/demo/perf.data");
    demo->symfs = source_path("test-data/demo/symfs");
    char *binary = source_path("test-data/demo/symfs/opt/demo/bin/textstat");
    demo->binary = read_whole_file(binary, &demo->binary_size);
    free(binary);
    char *expected = source_path("test-data/demo/expected.json");
    demo->expected = json_object_from_file(expected);
    free(expected);
    *state = demo;
    assert_int_equal(json_object_array_length(member(demo->expected, "threads")), THREAD_COUNT);
    return 0;
}

static int free_demo(void **state)
{
    struct demo *demo = *state;
    json_object_put(demo->expected);
    free(demo->binary);
    free(demo->symfs);
    free(demo->capture);
    free(demo);
    return 0;
}

// In the C library, memcpy is an IFUNC. Thread 4101 calls it, but the main thread ran its chooser.
static void an_ifunc_is_not_taken_for_its_implementation(void **state)
{
    const struct demo *demo = *state;
    struct program_result result =
        RUN_ETMSCOPE("check", "-i", demo->capture, "--symfs", demo->symfs, "--tid", "4101",
                     "--not-executed", "memcpy");
    assert_int_equal(result.status, 1);
    assert_contains(result.output, "not-executed memcpy: it is an IFUNC");
    program_result_free(&result);
    result =
        RUN_ETMSCOPE("report", "-i", demo->capture, "--symfs", demo->symfs, "--calls", "memcpy");
    assert_contains(result.errors, "'memcpy' is an IFUNC");
    program_result_free(&result);
}

#define DEMO_TEST(test, engine)                                                                    \
    ((struct CMUnitTest){#test " (" engine ")", test, load_demo, free_demo, (void *)(engine)})

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEMO_TEST(report_counts_each_thread, "fast"),
        DEMO_TEST(report_counts_each_thread, "opencsd"),
        DEMO_TEST(report_counts_each_function, "fast"),
        DEMO_TEST(report_counts_each_function, "opencsd"),
        DEMO_TEST(script_puts_tracepoints_between_instructions, "fast"),
        DEMO_TEST(script_puts_tracepoints_between_instructions, "opencsd"),
        DEMO_TEST(an_ifunc_is_not_taken_for_its_implementation, "fast"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
