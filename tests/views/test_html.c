// export --format html: the data in the file, and the page in Chromium (browser/scenes.js).
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"
#include "tests/views/recordings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DATA_START "<script id=\"data\" type=\"application/json\">"

// Each instruction takes 100 ns. CPU 1 loses trace after its first loop.
#define TWO_CPUS                                                                                   \
    "capture time=exact\n"                                                                         \
    "code app at 0x1000  main: nop; bl leaf  .back: b main  leaf: nop; ret\n"                      \
    "thread tid=7 maps=app\n"                                                                      \
    "thread tid=8 pid=7 comm=second\n"                                                             \
    "piece cpu=0 at=1550 start(main, tid=7) ts(1000) atom(EE) addr(.back) atom(E) ts(1500)\n"      \
    "piece cpu=1 at=2500 start(main, tid=8) ts(2000) atom(EE) addr(.back) ts(2400) overflow\n"

static void export_page(const struct recording *recording, const char *option, const char *value)
{
    struct program_result result = recording_export(recording, "html", option, value);
    if (result.status != 0)
        fail_test("export failed: %s", result.errors);
    program_result_free(&result);
}

/** Sets @size, unless it is NULL, to the whole file's. */
static json_object *read_data(const struct recording *recording, size_t *size)
{
    char *page = read_whole_file(recording->exported, size);
    assert_contains(page, DATA_START);
    char *json = strstr(page, DATA_START) + strlen(DATA_START);
    char *end = json + strcspn(json, "<");
    assert_memory_equal(end, "</script>\n<script>", strlen("</script>\n<script>"));
    *end = '\0';
    json_object *data = json_tokener_parse(json);
    assert_non_null(data);
    free(page);
    return data;
}

static void assert_json(json_object *object, const char *expected)
{
    assert_string_equal(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN), expected);
}

static json_object *item_of(json_object *object, const char *key, size_t index)
{
    return json_object_array_get_idx(member_of(object, key), index);
}

static size_t length_of(json_object *object, const char *key)
{
    return json_object_array_length(member_of(object, key));
}

static uint64_t number_of(json_object *object, const char *key)
{
    return json_object_get_uint64(member_of(object, key));
}

static void play_scene(const struct recording *recording, const char *scene)
{
    struct program_result found =
        RUN_COMMAND("sh", "-c", "command -v node && command -v \"${CHROMIUM:-chromium}\"");
    int status = found.status;
    program_result_free(&found);
    if (status != 0) {
        print_message("skipped: this needs node and chromium\n");
        skip();
    }
    export_page(recording, NULL, NULL);
    char *script = source_path("tests/views/browser/scenes.js");
    char *page = format_text("%s.html", recording->exported);
    assert_int_equal(rename(recording->exported, page), 0);
    struct program_result result = RUN_COMMAND("node", script, scene, page);
    if (result.status != 0)
        fail_test("%s", result.errors);
    program_result_free(&result);
    free(page);
    free(script);
}

static void threads_spans_and_gaps_are_in_their_places(void **state)
{
    struct recording recording = recording_of_case(*state, TWO_CPUS);
    export_page(&recording, NULL, NULL);
    json_object *data = read_data(&recording, NULL);
    assert_int_equal(number_of(data, "version"), 1);
    assert_json(member_of(data, "names"), "[[\"main\",0],[\"leaf\",0]]");
    assert_json(member_of(data, "all"),
                "{\"instructions\":9,\"frames\":[[0,0,9,5,0],[1,1,4,4,2]]}");
    assert_json(member_of(item_of(data, "threads", 1), "comm"), "\"second\"");
    assert_json(member_of(member_of(data, "timeline"), "lanes"),
                "[{\"cpu\":0,\"spans\":[[0,500,5,5,0]],\"gaps\":[]},"
                "{\"cpu\":1,\"spans\":[[1000,1400,4,4,1]],\"gaps\":[[1400,1400,1,1,1]]}]");
    json_object_put(data);
}

static void filters_apply_to_every_part(void **state)
{
    struct recording recording = recording_of_case(*state, TWO_CPUS);
    export_page(&recording, "--tid", "8");
    json_object *data = read_data(&recording, NULL);
    assert_int_equal(number_of(member_of(data, "all"), "instructions"), 4);
    assert_int_equal(number_of(item_of(data, "functions", 0), "instructions"), 2);
    assert_int_equal(length_of(member_of(data, "timeline"), "lanes"), 1);
    assert_json(member_of(member_of(data, "summary"), "isFiltered"), "true");
    json_object_put(data);
}

static void no_instruction_leaves_no_file(void **state)
{
    struct recording recording = recording_of_case(*state, TWO_CPUS);
    struct program_result result = recording_export(&recording, "html", "--tid", "9");
    assert_int_equal(result.status, 1);
    assert_int_not_equal(access(recording.exported, F_OK), 0);
    program_result_free(&result);
}

static void a_stripped_binary_has_addresses_code_and_a_note(void **state)
{
    struct recording recording = recording_of_case(
        *state, "code app at 0x1000  main: nop; nop; bl leaf  .back: b main  leaf: ret\n"
                "thread tid=7 maps=app\n"
                "piece start(main, tid=7) (atom(EE) addr(.back) atom(E))*5\n");
    shell_run(*state, "aarch64-linux-gnu-strip symfs/app");
    struct program_result result = recording_export(&recording, "html", NULL, NULL);
    assert_contains(result.errors, "debug");
    program_result_free(&result);
    json_object *data = read_data(&recording, NULL);
    assert_contains(json_object_to_json_string(member_of(member_of(data, "summary"), "advice")),
                    "debug");
    assert_json(item_of(data, "names", 0), "[\"0x1000\",0]");
    assert_json(item_of(data, "objects", 0), "[\"app\",false]");
    assert_json(item_of(member_of(item_of(data, "functions", 0), "code"), "rows", 0),
                "{\"address\":\"0x1000\",\"text\":\"nop\",\"executions\":5}");
    json_object_put(data);
}

static void deep_recursion_is_cut(void **state)
{
    struct recording recording = recording_of_deep_recursion(*state);
    export_page(&recording, NULL, NULL);
    json_object *data = read_data(&recording, NULL);
    assert_int_equal(length_of(member_of(data, "all"), "frames"), 256);
    assert_int_equal(number_of(member_of(data, "all"), "instructions"), 1 + 2 * DEEP_CALLS);
    json_object_put(data);
}

// A capture that is past the limits which docs/views.md states.
enum {
    CROWD_THREADS = 300,
    CROWD_FUNCTIONS = 601,
    CROWD_NOPS = 40,
    CROWD_TURN = CROWD_NOPS + 3 // instructions of one thread's turn
};

static struct recording recording_of_crowd(const char *folder, int turns)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_non_null(stream);
    fputs("code app at 0x1000  main: blr  .back: b main\n", stream);
    for (int i = 0; i < CROWD_FUNCTIONS; i++)
        fprintf(stream, "  f%d: nop*%d; ret\n", i, CROWD_NOPS);
    for (int i = 1; i <= CROWD_THREADS; i++)
        fprintf(stream, "thread tid=%d maps=app\n", i);
    fputs("piece sync\n", stream);
    for (int i = 0; i < turns; i++)
        fprintf(stream, "  resume(main, tid=%d) atom(E) addr(f%d) atom(E) addr(.back) atom(E)\n",
                1 + i % CROWD_THREADS, i % CROWD_FUNCTIONS);
    assert_int_equal(fclose(stream), 0);
    struct recording recording = recording_of_case(folder, text);
    free(text);
    return recording;
}

static void assert_functions_bounded(json_object *data, uint64_t instructions)
{
    assert_int_equal(length_of(data, "functions"), 500);
    uint64_t sum = number_of(member_of(data, "otherFunctions"), "instructions");
    size_t rows = 0;
    for (size_t i = 0; i < length_of(data, "functions"); i++) {
        json_object *function = item_of(data, "functions", i);
        json_object *code = json_object_object_get(function, "code");
        rows += code ? length_of(code, "rows") : 0;
        sum += number_of(function, "instructions");
    }
    assert_int_equal(rows, 20000);
    assert_int_equal(sum, instructions);
}

static void assert_timeline_bounded(json_object *data, uint64_t instructions)
{
    json_object *lane = item_of(member_of(data, "timeline"), "lanes", 0);
    assert_in_range(length_of(lane, "spans"), 5000, 20000);
    uint64_t sum = 0;
    for (size_t i = 0; i < length_of(lane, "spans"); i++)
        sum += json_object_get_uint64(json_object_array_get_idx(item_of(lane, "spans", i), 2));
    assert_int_equal(sum, instructions);
}

static size_t size_of_crowd(const char *folder, int turns)
{
    struct recording recording = recording_of_crowd(folder, turns);
    export_page(&recording, NULL, NULL);
    size_t size = 0;
    json_object *data = read_data(&recording, &size);
    uint64_t instructions = (uint64_t)turns * CROWD_TURN;
    assert_int_equal(number_of(member_of(data, "all"), "instructions"), instructions);
    assert_int_equal(number_of(data, "threadCount"), CROWD_THREADS);
    assert_int_equal(length_of(data, "threads"), 256);
    assert_int_equal(length_of(item_of(data, "threads", 0), "frames"), 100 + 40000 / CROWD_THREADS);
    assert_functions_bounded(data, instructions);
    assert_timeline_bounded(data, instructions);
    json_object_put(data);
    return size;
}

static void past_its_limits_the_page_does_not_grow(void **state)
{
    size_t size = size_of_crowd(*state, 250 * CROWD_THREADS);
    assert_in_range(size_of_crowd(*state, 500 * CROWD_THREADS), size * 9 / 10, size * 11 / 10);
}

static void long_names_are_cut(void **state)
{
    char *text = format_text("code app at 0x1000  f%05000d: nop  .spin: b .spin\n"
                             "thread tid=7 maps=app\n"
                             "piece start(.spin, tid=7) atom(E)\n",
                             0);
    struct recording recording = recording_of_case(*state, text);
    free(text);
    export_page(&recording, NULL, NULL);
    json_object *data = read_data(&recording, NULL);
    const char *name =
        json_object_get_string(json_object_array_get_idx(item_of(data, "names", 0), 0));
    assert_int_equal(strlen(name), 400);
    assert_contains(name, "000\xe2\x80\xa6");
    json_object_put(data);
}

static void the_demo_can_be_explored(void **state)
{
    struct recording recording = recording_of_demo(*state);
    play_scene(&recording, "demo");
}

static void hostile_names_stay_text_and_gaps_show(void **state)
{
    struct recording recording = recording_of_case(
        *state, "code app at 0x1000  symbol_with_a_name_of_this_length_0: nop; b .on  .on: b .on\n"
                "thread tid=7 comm=placeholder_0 maps=app\n"
                "piece start(symbol_with_a_name_of_this_length_0, tid=7) atom(EE) overflow\n");
    recording_rename(&recording, "symbol_with_a_name_of_this_length_0",
                     "</script><img src=x onerror=f()>\"'&");
    recording_rename(&recording, "placeholder_0", "<!--<i>\x1b\xff&lt;");
    play_scene(&recording, "hostile");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(threads_spans_and_gaps_are_in_their_places),
        IN_SCRATCH(filters_apply_to_every_part),
        IN_SCRATCH(no_instruction_leaves_no_file),
        IN_SCRATCH(a_stripped_binary_has_addresses_code_and_a_note),
        IN_SCRATCH(deep_recursion_is_cut),
        IN_SCRATCH(past_its_limits_the_page_does_not_grow),
        IN_SCRATCH(long_names_are_cut),
        IN_SCRATCH(the_demo_can_be_explored),
        IN_SCRATCH(hostile_names_stay_text_and_gaps_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
