// What `inject` writes, as etmscope and the installed perf read it back.
#include "auxtrace/perf_file.h"
#include "auxtrace/perf_writer.h"
#include "test-data/generator/trace_case.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <ctype.h>
#include <unistd.h>

#define PAIR(low, high) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define INJECT(scene, ...)                                                                         \
    assert_succeeds(RUN_ETMSCOPE("inject", "-i", (scene)->input, "--symfs", (scene)->symfs, "-o",  \
                                 (scene)->output, __VA_ARGS__))
#define SCRIPT(scene, file, ...)                                                                   \
    RUN_ETMSCOPE("script", "-i", file, "--symfs", (scene)->symfs, __VA_ARGS__)
// The folder keeps perf from the user's own settings and build-id cache.
#define PERF(scene, ...) RUN_COMMAND("env", (scene)->home, "perf", __VA_ARGS__)

struct scene {
    char *folder;
    char *home; // HOME=folder
    char *input;
    char *symfs;
    char *output;
};

static int set_scene(void **state)
{
    struct scene *scene = calloc(1, sizeof(*scene));
    if (!scene)
        return -1;
    scene->folder = scratch_new();
    scene->home = format_text("HOME=%s", scene->folder);
    scene->input = format_text("%s/perf.data", scene->folder);
    scene->symfs = format_text("%s/symfs", scene->folder);
    scene->output = format_text("%s/injected.data", scene->folder);
    *state = scene;
    return 0;
}

static int clear_scene(void **state)
{
    struct scene *scene = *state;
    scratch_remove(scene->folder);
    free(scene->home);
    free(scene->input);
    free(scene->symfs);
    free(scene->output);
    free(scene);
    return 0;
}

static void use_demo(struct scene *scene)
{
    free(scene->input);
    free(scene->symfs);
    scene->input = source_path("test-data/demo/perf.data");
    scene->symfs = source_path("test-data/demo/symfs");
}

/** @capture is the case's `capture` statement. The map is recorded after tracing has begun. */
static void use_case(const struct scene *scene, const char *capture)
{
    char *text = format_text("%s\n"
                             "code app at 0x1000  main: nop; bl leaf  .back: b main  leaf: ret\n"
                             "thread tid=7 comm=shell\n"
                             "itrace-start at=10\n"
                             "exec comm=app maps=app at=50\n"
                             "piece at=900 start(main, tid=7) atom(E) ts(100) atom(E) addr(.back)\n"
                             "   atom(E) ts(800)\n"
                             "sys-enter nr=63 at=950\n"
                             "switch-out at=960\n",
                             capture);
    char *path = format_text("%s/case.trace", scene->folder);
    write_whole_file(path, text, strlen(text));
    AUTO(trace_case_free) struct trace_case *built = NULL;
    assert_no_error(trace_case_build(path, 0, scene->folder, &built));
    free(path);
    free(text);
}

static void require_perf(const struct scene *scene)
{
    struct program_result result = PERF(scene, "version");
    int status = result.status;
    program_result_free(&result);
    if (status != 0) {
        print_message("perf cannot run here, so it does not read the file back\n");
        skip();
    }
}

static void assert_succeeds(struct program_result result)
{
    if (result.status != 0)
        fail_test("the exit status is %d:\n%s", result.status, result.errors);
    program_result_free(&result);
}

static void assert_refused(struct program_result result, const char *reason)
{
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, reason);
    program_result_free(&result);
}

/** Leaves one blank between the words of a line, and none at its ends. */
static const char *fold(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++) {
        bool follows_word = end > text && !isspace((unsigned char)end[-1]);
        if (*at != ' ' || (follows_word && !isspace((unsigned char)at[1])))
            *end++ = *at;
    }
    *end = '\0';
    return text;
}

static void assert_prints(struct program_result result, const char *expected)
{
    const char *actual = fold(result.output);
    size_t same = 0;
    while (actual[same] && actual[same] == expected[same])
        same++;
    if (actual[same] || expected[same])
        fail_test("from byte %zu, expected:\n%.300s\nactual:\n%.300s\n%s", same, expected + same,
                  actual + same, result.errors);
    assert_succeeds(result);
}

/** After a branch's type, newer perfs print whether it was speculative. */
static void drop_speculation(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++) {
        *end++ = *at;
        if (strncmp(at, "//-", 3) == 0)
            at += 2;
    }
    *end = '\0';
}

static void assert_alike(struct program_result actual, struct program_result expected)
{
    drop_speculation(actual.output);
    assert_true(*expected.output);
    assert_prints(actual, fold(expected.output));
    assert_succeeds(expected);
}

static void samples_have_their_symbols_with_any_kind_of_time(void **state)
{
    const struct scene *scene = *state;
    const char *const captures[] = {
        "capture time=exact",  "capture time=exact pipe",      "capture time=ordered",
        "capture time=coarse", "capture time=none per-thread",
    };
    for (size_t i = 0; i < ARRAY_SIZE(captures); i++) {
        use_case(scene, captures[i]);
        INJECT(scene, "--strip");
        assert_prints(SCRIPT(scene, scene->output, "-F", "comm,tid,ip,sym,addr"),
                      "app 7 0 [unknown] => 1000 main\n"
                      "app 7 1004 main => 100c leaf\n"
                      "app 7 100c leaf => 1008 main\n"
                      "app 7 1008 main => 0 [unknown]\n");
    }
}

static void instruction_samples_carry_the_last_branches(void **state)
{
    const struct scene *scene = *state;
    use_case(scene, "capture time=exact");
    INJECT(scene, "--itrace=i4il2", "--strip");
    assert_prints(SCRIPT(scene, scene->output, "-F", "period,event,ip,brstack"),
                  "4 instructions:uH: 1008 0x100c/0x1008/P/-/-/0/ 0x1004/0x100c/P/-/-/0/\n");
}

static void samples_carry_their_call_chains(void **state)
{
    const struct scene *scene = *state;
    use_case(scene, "capture time=exact");
    INJECT(scene, "--itrace=i3ig", "--strip");
    // The third instruction is the return in `leaf`, which `main` called from just before 0x1008.
    assert_prints(SCRIPT(scene, scene->output, "-F", "ip,sym"), "\n\t100c leaf\n\t1008 main\n\n");
    require_perf(scene);
    struct program_result result =
        PERF(scene, "script", "-i", scene->output, "--symfs", scene->symfs, "-F", "hw:ip,sym");
    // Not by name: perf seeks the binary in the namespace of whatever process has the PID here.
    const char *leaf = strstr(result.output, " 100c ");
    assert_contains(leaf ? leaf : result.errors, " 1008 ");
    assert_succeeds(result);
}

static bool output_has(const struct scene *scene, const char *part)
{
    struct program_result result = RUN_ETMSCOPE("dump", "--records", "-i", scene->output);
    bool has_part = strstr(result.output, part);
    assert_succeeds(result);
    return has_part;
}

static void recorded_samples_and_switches_stay_unless_stripped(void **state)
{
    const struct scene *scene = *state;
    use_case(scene, "capture time=exact pipe");
    assert_succeeds(program_run((const char *const[]){"inject", "-i", "-", "--symfs", scene->symfs,
                                                      "-o", scene->output, NULL},
                                scene->input));
    assert_prints(SCRIPT(scene, scene->output, "--ns", "-F", "hw:", "-F", "trace:time,event"),
                  "0.000000950: raw_syscalls:sys_enter:\n");
    assert_true(output_has(scene, " SWITCH ["));
    assert_false(output_has(scene, "AUX"));

    INJECT(scene, "--strip");
    assert_false(output_has(scene, "time=0.000000950"));
    assert_false(output_has(scene, " SWITCH ["));
    assert_true(output_has(scene, " MMAP2 ["));
}

/** One event with no ID in its records, an attr of 144 bytes, and fields that came after perf 6.1.
 */
static void use_new_recording(const struct scene *scene)
{
    const uint64_t attr[18] = {
        PAIR(ATTR_TYPE_HARDWARE, sizeof(attr)),
        [2] = 1000,
        SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK |
            SAMPLE_REGS_INTR | SAMPLE_CGROUP,
        [5] = 1 << ATTR_SAMPLE_ID_ALL,
        [9] = BRANCH_SAMPLE_COUNTERS,
        [12] = 0x1,
        [17] = 0xc4,
    };
    const uint64_t comm[] = {PAIR(7, 7), 'x', PAIR(7, 7), 100};
    // clang-format off
    const uint64_t sample[] = {
        0x1000, PAIR(7, 7), 200,
        3, 0x1000, -UINT64_C(640), 0xc0, // a call chain whose user half is deferred
        1, 0xf0, 0x70, 0x2, 0xbc,        // a branch, and its counters
        6, 0xa0, 1, 1, 0, 0, 0x51,       // a register, and a SIMD register
        21,
    };
    // clang-format on
    FILE *stream = fopen(scene->input, "w");
    assert_non_null(stream);
    AUTO(perf_writer_free) struct perf_writer *writer = NULL;
    assert_no_error(perf_writer_new(stream, scene->input, PERF_FORM_FILE, &writer));
    assert_no_error(perf_writer_add_attr(writer, attr, sizeof(attr), NULL, 0));
    assert_no_error(perf_writer_add_record(writer, RECORD_SAMPLE, 2, sample, sizeof(sample)));
    assert_no_error(perf_writer_add_record(writer, RECORD_COMM, 0, comm, sizeof(comm)));
    assert_no_error(perf_writer_add_record(writer, RECORD_BPF_METADATA, 0, comm, sizeof(comm)));
    assert_no_error(perf_writer_finish(writer));
    fclose(stream);
}

static void what_is_newer_than_perf_6_1_is_left_out(void **state)
{
    const struct scene *scene = *state;
    use_new_recording(scene);
    assert_succeeds(RUN_ETMSCOPE("inject", "-i", scene->input, "-o", scene->output));
    assert_true(output_has(scene, "period: 1000, size: 128\n"));
    assert_true(output_has(scene, "pid=7 tid=7 time=0.000000100] pid: 7, tid: 7, exec: no"));
    assert_true(output_has(scene, "ip: 0x1000, cgroup: 21\n"
                                  "    callchain: 0x1000\n"
                                  "    branches: 1\n"
                                  "    from: 0xf0, to: 0x70, flags: 0x2\n"
                                  "    abi: 2, regs_intr: 0xa0\n"));
    assert_false(output_has(scene, "BPF_METADATA"));

    require_perf(scene);
    assert_prints(PERF(scene, "script", "-i", scene->output, "-G", "-F", "comm,tid,ip"),
                  "x 7 1000\n");
}

struct rounds {
    const struct perf_file *file;
    uint64_t newest;
    uint64_t newest_at_last_round;
    uint64_t released; // a reader has given out all records up to this time
    size_t count;
};

static struct error *check_round(void *context, const struct perf_record *record)
{
    struct rounds *rounds = context;
    uint64_t time = perf_record_origin(record, &rounds->file->attrs).time;
    assert_true(time == 0 || time >= rounds->released);
    rounds->newest = max_u64(rounds->newest, time);
    if (record->type == RECORD_FINISHED_ROUND) {
        rounds->released = rounds->newest_at_last_round;
        rounds->newest_at_last_round = rounds->newest;
        rounds->count++;
    }
    return NULL;
}

static void no_record_comes_after_its_round(void **state)
{
    struct scene *scene = *state;
    use_demo(scene);
    INJECT(scene, "--itrace=b");
    note_list notes = {0};
    AUTO(perf_file_free) struct perf_file *file = NULL;
    assert_no_error(perf_file_open(scene->output, NULL, &notes, &file));
    struct rounds rounds = {.file = file};
    assert_no_error(perf_file_walk(file, check_round, &rounds));
    assert_true(rounds.count > 2);
    assert_int_equal(notes.count, 0);
}

static void script_reads_the_demo_back(void **state)
{
    struct scene *scene = *state;
    use_demo(scene);
    INJECT(scene, "--itrace=b");
    assert_alike(SCRIPT(scene, scene->output, "--ns"), SCRIPT(scene, scene->input, "--ns"));
}

static void perf_reads_the_demo_back(void **state)
{
    struct scene *scene = *state;
    require_perf(scene);
    use_demo(scene);
    const char *const trials[][2] = {
        {"--itrace=b", "hw:comm,tid,cpu,time,ip,dso,addr"},
        {"--itrace=i1000il", "hw:period,ip,brstack"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
        INJECT(scene, trials[i][0]);
        assert_alike(
            PERF(scene, "script", "-i", scene->output, "--symfs", scene->symfs, "-F", trials[i][1],
                 "-F", "trace:tid,time"),
            SCRIPT(scene, scene->input, trials[i][0], "-F", trials[i][1], "-F", "trace:tid,time"));
    }
}

static void the_input_is_never_written_over(void **state)
{
    const struct scene *scene = *state;
    use_case(scene, "capture");
    assert_int_equal(symlink(scene->input, scene->output), 0);
    const char *const trials[][2] = {
        {scene->input, scene->input}, {scene->input, scene->output}, {scene->folder, scene->input}};
    for (size_t i = 0; i < ARRAY_SIZE(trials); i++)
        assert_refused(RUN_ETMSCOPE("inject", "-i", trials[i][0], "-o", trials[i][1]),
                       "would write over the capture");
    assert_true(output_has(scene, " AUXTRACE ["));
}

static void a_failure_leaves_the_old_output(void **state)
{
    const struct scene *scene = *state;
    use_case(scene, "capture time=coarse");
    write_whole_file(scene->output, "old", 3);
    assert_refused(RUN_ETMSCOPE("inject", "-i", scene->input, "-o", scene->output, "--itrace=i1us"),
                   "needs exact time");
    assert_refused(RUN_ETMSCOPE("inject", "-i", scene->input, "-o", scene->output, "--itrace=be"),
                   "no sample for a gap");
    assert_refused(RUN_ETMSCOPE("inject", "-i", scene->input, "-o", "-"), "an ordinary file");
    assert_refused(RUN_ETMSCOPE("inject", "-i", scene->input), "needs -o FILE");
    char *kept = read_whole_file(scene->output, NULL);
    assert_string_equal(kept, "old");
    free(kept);
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_scene, clear_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(samples_have_their_symbols_with_any_kind_of_time),
        SCENE_TEST(instruction_samples_carry_the_last_branches),
        SCENE_TEST(samples_carry_their_call_chains),
        SCENE_TEST(recorded_samples_and_switches_stay_unless_stripped),
        SCENE_TEST(what_is_newer_than_perf_6_1_is_left_out),
        SCENE_TEST(no_record_comes_after_its_round),
        SCENE_TEST(script_reads_the_demo_back),
        SCENE_TEST(perf_reads_the_demo_back),
        SCENE_TEST(the_input_is_never_written_over),
        SCENE_TEST(a_failure_leaves_the_old_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
