// Readers, and what their events refer to, through the public headers and the shared library.
#include "tests/api/outcome.h"
#include "tests/support/files.h"
#include "tests/support/story.h"

#include <etmscope/etmscope.h>

#include <inttypes.h>

// main is at 0x1000, leaf at 0x1010 and spin at 0x1018.
static const char calls[] =
    "capture time=exact\n"
    "code app at 0x1000   main: nop; bl leaf; svc   .after: nop   leaf: add; ret   spin: b spin\n"
    "code lib at 0x70000 shared missing   absent: nop; ret\n"
    "thread tid=7 maps=app,lib\n"
    "piece cpu=1 at=150 start(main, tid=7) ts(60) atom(EE) addr(main+8) exception(svc, .after)\n"
    "      vector ts(100)\n"
    "sys-enter nr=64 arg=3 at=160\n"
    "comm renamed at=170\n"
    "sched-switch to=8 to-comm=other at=180\n"
    "piece cpu=1 at=350 start(spin, tid=7) ts(200) atom(E) ts(210) resume(absent, tid=7) atom(E)\n"
    "      ts(300)\n";

static struct etmscope_capture *open_calls(const char *folder)
{
    struct trace_case *built = story_build_other(folder, calls, 0);
    struct etmscope_capture_options options = {.size = sizeof(options), .symfs = built->symfs_path};
    struct etmscope_capture *capture = NULL;
    assert_succeeds(etmscope_capture_open(built->capture_path, &options, &capture));
    trace_case_free(built); // the library has its own copies of the paths
    return capture;
}

static struct etmscope_reader *open_reader(struct etmscope_capture *capture, const char *itrace)
{
    struct etmscope_reader_options options = {.size = sizeof(options), .itrace = itrace};
    struct etmscope_reader *reader = NULL;
    assert_succeeds(etmscope_reader_open(capture, &options, &reader));
    return reader;
}

static const struct etmscope_event *expect(struct etmscope_reader *reader,
                                           enum etmscope_event_kind kind)
{
    const struct etmscope_event *event = next_event(reader);
    if (!event)
        fail_test("the events end before one of kind %d", kind);
    assert_int_equal(event->kind, kind);
    assert_int_equal(event->size, sizeof(*event));
    return event;
}

static struct etmscope_location resolve(const struct etmscope_map *map, uint64_t address)
{
    struct etmscope_location location = {.size = sizeof(location)};
    assert_true(etmscope_map_resolve(map, address, &location));
    return location;
}

static void events_come_in_time_order(void **state)
{
    struct etmscope_capture *capture = open_calls(*state);
    struct etmscope_reader *reader = open_reader(capture, NULL);
    assert_int_equal(etmscope_reader_time_kind(reader), ETMSCOPE_TIME_EXACT);

    const struct etmscope_event *event = expect(reader, ETMSCOPE_EVENT_RANGES);
    assert_true(event->is_start && event->cpu == 1 && event->pid == 7 && event->tid == 7);
    assert_string_equal(event->comm, "app");
    assert_true(event->time_ns == 60 && event->end_time_ns == 100);
    assert_true(event->instructions == 5 && event->range_count == 3);
    assert_range(&event->ranges[0], 0x1000, 2, ETMSCOPE_EXIT_CALL, true);
    assert_range(&event->ranges[1], 0x1010, 2, ETMSCOPE_EXIT_RETURN, true);
    assert_range(&event->ranges[2], 0x1008, 1, ETMSCOPE_EXIT_PLAIN, false);

    event = expect(reader, ETMSCOPE_EVENT_EXCEPTION);
    assert_true(event->exception == ETMSCOPE_EXCEPTION_SYSTEM_CALL && event->address == 0x100c);
    assert_int_equal(expect(reader, ETMSCOPE_EVENT_RECORDED)->time_ns, 160);
    assert_int_equal(expect(reader, ETMSCOPE_EVENT_RECORDED)->time_ns, 180);
    assert_string_equal(expect(reader, ETMSCOPE_EVENT_RANGES)->comm, "renamed");

    event = expect(reader, ETMSCOPE_EVENT_GAP);
    assert_true(event->is_start && event->address == 0x70000);
    assert_string_equal(etmscope_gap_name(event->gap), "missing-code");
    assert_string_equal(resolve(event->map, event->address).dso, "/lib");
    assert_int_equal(resolve(event->map, event->address + 4).link_address, 0);

    assert_null(next_event(reader));
    assert_null(next_event(reader));
    assert_contains(etmscope_reader_warning(reader, 0), "/lib");
    assert_null(etmscope_reader_warning(reader, 100));
    etmscope_reader_free(reader);
    etmscope_capture_free(capture);
}

/** One word for each event. The caller frees it. */
static char *list_samples(struct etmscope_capture *capture, const char *itrace)
{
    char *text = NULL;
    size_t size = 0;
    FILE *list = open_memstream(&text, &size);
    struct etmscope_reader *reader = open_reader(capture, itrace);
    for (const struct etmscope_event *event; (event = next_event(reader));) {
        if (event->kind == ETMSCOPE_EVENT_BRANCH)
            fprintf(list, "%" PRIx64 ">%" PRIx64 "/%x ", event->address, event->target,
                    event->branch_flags);
        else if (event->kind == ETMSCOPE_EVENT_INSTRUCTION)
            fprintf(list, "%" PRIx64 "*%" PRIu64 " ", event->address, event->period);
        else if (event->kind == ETMSCOPE_EVENT_GAP)
            fputs("gap ", list);
        else
            fputs(event->kind == ETMSCOPE_EVENT_RECORDED ? "recorded " : "other ", list);
    }
    etmscope_reader_free(reader);
    fclose(list);
    return text;
}

static void samples_take_the_place_of_ranges(void **state)
{
    static const char *const rows[][2] = {
        {"i2i", "1004*2 1014*2 recorded recorded 1018*2 gap "},
        {"b", "0>1000/101 1004>1010/3 1014>1008/5 "},
        {"e", "recorded recorded gap "},
        {"T", "other other recorded recorded other gap "},
    };
    struct etmscope_capture *capture = open_calls(*state);
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        char *list = list_samples(capture, rows[i][0]);
        assert_ptr_equal(strstr(list, rows[i][1]), list);
        assert_contains(list, " gap ");
        free(list);
    }
    etmscope_capture_free(capture);
}

static void tracepoints_have_fields(void **state)
{
    struct etmscope_capture *capture = open_calls(*state);
    struct etmscope_reader *reader = open_reader(capture, "e");
    uint64_t number = 0;
    char text[4];
    assert_false(etmscope_reader_field_number(reader, "id", 0, &number));

    const struct etmscope_event *event = expect(reader, ETMSCOPE_EVENT_RECORDED);
    assert_string_equal(event->name, "raw_syscalls:sys_enter");
    assert_true(event->payload && event->payload_size >= 8 + 7 * sizeof(uint64_t));
    assert_true(etmscope_reader_field_number(reader, "id", 0, &number) && number == 64);
    assert_true(etmscope_reader_field_number(reader, "args", 0, &number) && number == 3);
    assert_false(etmscope_reader_field_number(reader, "args", 6, &number));
    assert_false(etmscope_reader_field_number(reader, "none", 0, &number));
    assert_contains(etmscope_reader_payload_text(reader), "NR 64 (3, ");

    expect(reader, ETMSCOPE_EVENT_RECORDED);
    assert_true(etmscope_reader_field_string(reader, "next_comm", text, sizeof(text)));
    assert_string_equal(text, "oth");
    assert_false(etmscope_reader_field_string(reader, "next_comm", text, 0));

    expect(reader, ETMSCOPE_EVENT_GAP);
    assert_null(etmscope_reader_payload_text(reader));
    assert_false(etmscope_reader_field_string(reader, "next_comm", text, sizeof(text)));
    etmscope_reader_free(reader);
    etmscope_capture_free(capture);
}

static void lost_records_come_among_the_tracepoints(void **state)
{
    struct trace_case *built = story_build_other(*state,
                                                 "capture time=exact\n"
                                                 "code app at 0x1000   main: b main\n"
                                                 "thread tid=7 maps=app\n"
                                                 "sys-enter nr=64 at=160\n"
                                                 "lost count=5 at=170\n"
                                                 "sys-enter nr=63 at=180\n",
                                                 0);
    struct etmscope_capture *capture = NULL;
    assert_succeeds(etmscope_capture_open(built->capture_path, NULL, &capture));
    static const char *const letters[] = {NULL, "b"};
    for (size_t i = 0; i < ARRAY_SIZE(letters); i++) {
        struct etmscope_reader *reader = open_reader(capture, letters[i]);
        expect(reader, ETMSCOPE_EVENT_RECORDED);
        const struct etmscope_event *event = expect(reader, ETMSCOPE_EVENT_LOST);
        assert_true(event->lost_records == 5 && event->time_ns == 170);
        expect(reader, ETMSCOPE_EVENT_RECORDED);
        etmscope_reader_free(reader);
    }
    etmscope_capture_free(capture);
    trace_case_free(built);
}

static void threads_and_symbols_resolve(void **state)
{
    struct etmscope_capture *capture = open_calls(*state);
    struct etmscope_thread thread = {.size = sizeof(thread)};
    assert_true(etmscope_capture_find_thread(capture, 7, 100, &thread));
    assert_true(thread.pid == 7 && thread.tid == 7);
    assert_string_equal(thread.comm, "app");
    assert_true(etmscope_capture_find_thread(capture, 7, 200, &thread));
    assert_string_equal(thread.comm, "renamed");
    assert_false(etmscope_capture_find_thread(capture, 99, 200, &thread));
    assert_null(thread.comm);

    const struct etmscope_map *map = etmscope_capture_find_map(capture, 7, 100, 0x1014);
    struct etmscope_location location = resolve(map, 0x1014);
    assert_string_equal(location.dso, "/app");
    assert_string_equal(location.symbol, "leaf");
    assert_string_equal(location.linkage_name, "leaf");
    assert_true(location.symbol_offset == 4 && location.link_address == 0x1014);
    assert_false(etmscope_map_resolve(map, 0x70000, &location));
    assert_null(location.symbol);
    assert_null(etmscope_capture_find_map(capture, 7, 100, 0x500000));
    assert_false(etmscope_map_resolve(NULL, 0x1014, &location));
    etmscope_capture_free(capture);
}

static void structs_may_be_older_or_newer(void **state)
{
    struct etmscope_capture *capture = open_calls(*state);
    struct etmscope_reader *reader = NULL;
    struct etmscope_reader_options older = {
        .size = offsetof(struct etmscope_reader_options, engine), .itrace = "e", .jobs = 99999};
    assert_succeeds(etmscope_reader_open(capture, &older, &reader));
    expect(reader, ETMSCOPE_EVENT_RECORDED);
    etmscope_reader_free(reader);

    struct {
        struct etmscope_reader_options known;
        size_t added;
    } newer = {.known.size = sizeof(newer)};
    assert_succeeds(etmscope_reader_open(capture, &newer.known, &reader));
    etmscope_reader_free(reader);
    newer.added = 1;
    assert_fails(etmscope_reader_open(capture, &newer.known, &reader), ETMSCOPE_ERROR_UNSUPPORTED,
                 "newer library");
    assert_null(reader);
    newer.known.size = 0;
    assert_fails(etmscope_reader_open(capture, &newer.known, &reader), ETMSCOPE_ERROR_USAGE,
                 "set `size`");

    struct etmscope_thread shorter = {.size = offsetof(struct etmscope_thread, comm), .comm = "-"};
    assert_true(etmscope_capture_find_thread(capture, 7, 100, &shorter) && shorter.pid == 7);
    assert_string_equal(shorter.comm, "-");
    struct {
        struct etmscope_thread known;
        size_t added;
    } longer = {.known.size = sizeof(longer), .added = 1};
    assert_true(etmscope_capture_find_thread(capture, 7, 100, &longer.known));
    assert_true(longer.added == 0 && longer.known.size == sizeof(longer));

    // With no size nothing can be filled in, which must not pass for an answer.
    assert_false(etmscope_capture_find_thread(capture, 7, 100, &(struct etmscope_thread){0}));
    const struct etmscope_map *map = etmscope_capture_find_map(capture, 7, 100, 0x1014);
    assert_non_null(map);
    assert_false(etmscope_map_resolve(map, 0x1014, &(struct etmscope_location){0}));
    etmscope_capture_free(capture);
}

static void mistakes_are_errors(void **state)
{
    struct etmscope_capture *capture = NULL;
    assert_fails(etmscope_capture_open("/no/such/file", NULL, &capture), ETMSCOPE_ERROR_SYSTEM,
                 "/no/such/file");
    assert_fails(etmscope_capture_open(NULL, NULL, &capture), ETMSCOPE_ERROR_USAGE, "path");
    char *licence = source_path("LICENSE");
    assert_fails(etmscope_capture_open(licence, NULL, &capture), ETMSCOPE_ERROR_FORMAT, licence);
    assert_null(capture);
    free(licence);

    static const struct {
        struct etmscope_reader_options options;
        enum etmscope_failure code;
        const char *part;
    } rows[] = {
        {{.itrace = "x"}, ETMSCOPE_ERROR_USAGE, "'x'"},
        {{.itrace = "i1ig"}, ETMSCOPE_ERROR_UNSUPPORTED, "call stack"},
        {{.engine = 3}, ETMSCOPE_ERROR_UNSUPPORTED, "no engine 3"},
        {{.jobs = 1025}, ETMSCOPE_ERROR_USAGE, "1024"},
    };
    capture = open_calls(*state);
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct etmscope_reader_options options = rows[i].options;
        options.size = sizeof(options);
        struct etmscope_reader *reader = NULL;
        assert_fails(etmscope_reader_open(capture, &options, &reader), rows[i].code, rows[i].part);
    }
    etmscope_capture_free(capture);
    assert_string_equal(etmscope_gap_name(1000), "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(events_come_in_time_order),
        IN_SCRATCH(samples_take_the_place_of_ranges),
        IN_SCRATCH(tracepoints_have_fields),
        IN_SCRATCH(lost_records_come_among_the_tracepoints),
        IN_SCRATCH(threads_and_symbols_resolve),
        IN_SCRATCH(structs_may_be_older_or_newer),
        IN_SCRATCH(mistakes_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
