#include "tests/cases/listing.h"

#include "base/cursor.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    OPCODE_SIZE = 4,
    MAX_LISTED_OPCODES = 8,
    WORKER_COUNT = 2,
};

struct lister {
    struct case_text *text;
    struct listing listing;
    struct table lane_times; // the time of each lane's last entry, + 1
};

static void add_field(struct lister *lister, struct listed_field field)
{
    struct listed_event *entry = VEC_LAST(&lister->listing.events);
    assert_true(entry->field_count < MAX_LISTED_FIELDS);
    entry->fields[entry->field_count++] = field;
}

static void add_number(struct lister *lister, const char *key, int64_t number)
{
    add_field(lister, (struct listed_field){.key = key, .number = (uint64_t)number});
}

static void add_address(struct lister *lister, const char *key, uint64_t address)
{
    add_field(lister, (struct listed_field){.key = key, .number = address, .is_address = true});
}

static void add_text(struct lister *lister, const char *key, const char *text)
{
    const char *kept = text ? case_copy(lister->text, text, strlen(text)) : "?";
    add_field(lister, (struct listed_field){.key = key, .text = kept});
}

static void begin_entry(struct lister *lister, const char *kind, const struct event *event,
                        uint64_t time)
{
    static const char *const modes[] = {
        [PRIVILEGE_USER] = "user", [PRIVILEGE_KERNEL] = "kernel", [PRIVILEGE_GUEST] = "guest"};
    size_t last = table_get_number(&lister->lane_times, event->lane, 0);
    if (time + 1 < last)
        fail_test("%s: on CPU %d, time goes back from %zu to %" PRIu64, lister->text->path,
                  event->cpu, last - 1, time);
    if (!table_put_number(&lister->lane_times, event->lane, 0, (size_t)time + 1) ||
        !VEC_PUSH(&lister->listing.events, (struct listed_event){.kind = kind}))
        fail_test("out of memory");
    add_number(lister, "tid", event->task.tid);
    add_number(lister, "pid", event->task.pid);
    add_text(lister, "comm", event->task.comm);
    add_number(lister, "cpu", event->cpu);
    add_text(lister, "mode", modes[event->privilege]);
    add_number(lister, "time", (int64_t)time);
}

static void add_opcodes(struct lister *lister, const struct map *map, const struct range *range)
{
    const uint8_t *code = map_code_at(map, range->start, range->size);
    if (!code)
        fail_test("%s: the range at %#" PRIx64 " has no code", lister->text->path, range->start);
    char text[MAX_LISTED_OPCODES * sizeof(",12345678")] = "";
    size_t length = 0;
    for (size_t i = 0; i < min_u64(range->size / OPCODE_SIZE, MAX_LISTED_OPCODES); i++)
        length += (size_t)snprintf(text + length, sizeof(text) - length, "%s%08" PRIx32,
                                   i ? "," : "", load_u32(code + i * OPCODE_SIZE));
    add_text(lister, "bytes", text);
}

static void list_ranges(struct lister *lister, const struct event *event)
{
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < event->range_count; i++) {
        const struct range *range = &event->ranges[i];
        const struct symbol *symbol = map_symbol_at(event->map, range->start);
        instructions += range->instructions;
        begin_entry(lister, "range", event, event_time_of(event, instructions - 1));
        add_address(lister, "start", range->start);
        add_number(lister, "insns", range->instructions);
        add_text(lister, "taken", range_is_taken(range) ? "yes" : "no");
        add_text(lister, "dso", event->map->image->identity.name);
        add_text(lister, "sym", symbol ? symbol->name : NULL);
        add_opcodes(lister, event->map, range);
    }
    assert_int_equal(instructions, event->instructions);
}

static void list_event(struct lister *lister, const struct event *event)
{
    static const char *const exception_types[] = {
        [EXCEPTION_OTHER] = "other",
        [EXCEPTION_SYSTEM_CALL] = "svc",
        [EXCEPTION_INTERRUPT] = "irq",
        [EXCEPTION_FAULT] = "fault",
    };
    if (event->kind == EVENT_RANGES) {
        list_ranges(lister, event);
    } else if (event->kind == EVENT_EXCEPTION) {
        begin_entry(lister, "exception", event, event->time);
        add_text(lister, "type", exception_types[event->detail]);
        add_address(lister, "return", event->address);
    } else if (event->kind == EVENT_GAP && event->is_start) {
        begin_entry(lister, "gap", event, event->time);
        add_text(lister, "reason", gap_reason_name(event->detail));
    }
}

static void list_timeline(struct lister *lister, struct timeline *timeline)
{
    for (uint64_t last_time = 0;;) {
        const struct event *event = NULL;
        assert_no_error(timeline_next(timeline, &event));
        if (!event)
            return;
        if (event->time < last_time)
            fail_test("%s: an event at %" PRIu64 " follows one at %" PRIu64, lister->text->path,
                      event->time, last_time);
        last_time = event->time;
        list_event(lister, event);
    }
}

struct listing listing_of(struct trace_case *built, enum engine_kind engine, size_t slice_bytes)
{
    struct capture_options capture_options = {
        .path = built->capture_path,
        .search = {.symfs = built->symfs_path, .vmlinux = built->vmlinux_path},
        .slice_bytes = slice_bytes,
    };
    struct timeline_options timeline_options = {.engine = engine, .thread_count = WORKER_COUNT};
    struct capture *capture = NULL;
    struct timeline *timeline = NULL;
    assert_no_error(capture_open(&capture_options, &capture));
    assert_no_error(timeline_open(capture, &timeline_options, &timeline));

    struct lister lister = {.text = &built->text};
    list_timeline(&lister, timeline);
    lister.listing.time_kind = timeline_clock(timeline)->kind;
    table_free(&lister.lane_times);
    timeline_free(timeline);
    capture_free(capture);
    return lister.listing;
}
