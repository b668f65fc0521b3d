#include "export/dump/record_bodies.h"

#include "base/build_id.h"
#include "export/dump/header_text.h"

#define LAYOUT(...) ((const struct layout_field[]){__VA_ARGS__, {0}})
// clang-format off
#define TASK {"pid", AS_SIGNED, 4}, {"tid", AS_SIGNED, 4}
#define SPAN {"start", AS_HEX, 8}, {"size", AS_HEX, 8}, {"offset", AS_HEX, 8}
#define NAME {"name", AS_STRING, 0}
// clang-format on

enum {
    WORD = sizeof(uint64_t),
    EVENT_UPDATE_UNIT = 0,
    EVENT_UPDATE_NAME = 2,
};

struct body {
    struct field_line *line;
    struct cursor *bytes;
    uint16_t misc;
};

static void write_fields(const struct body *body, const struct layout_field *layout)
{
    field_line_write_layout(body->line, layout, body->bytes);
}

/** A count, then that many entries, each on a line of its own. */
static void write_list(const struct body *body, const struct layout_field *entry)
{
    uint64_t count = cursor_u64(body->bytes);
    field_unsigned(body->line, "entries", count);
    for (; count > 0 && body->bytes->left; count--) {
        field_line_break(body->line);
        write_fields(body, entry);
    }
    body->bytes->overrun |= count > 0;
}

static void write_mmap_name(const struct body *body)
{
    field_text(body->line, "holds", body->misc & MISC_MMAP_DATA ? "data" : "code");
    write_fields(body, LAYOUT(NAME));
}

static void write_mmap2(const struct body *body)
{
    if (body->misc & MISC_MMAP_BUILD_ID) {
        size_t size = (uint8_t)cursor_u32(body->bytes); // the other three bytes are reserved
        struct cursor id = cursor_split(body->bytes, BUILD_ID_MAX_BYTES);
        field_bytes(body->line, "build_id", cursor_split(&id, min_u64(size, id.left)));
    } else {
        write_fields(body, LAYOUT({"major", AS_UNSIGNED, 4}, {"minor", AS_UNSIGNED, 4},
                                  {"inode", AS_UNSIGNED, 8}, {"generation", AS_UNSIGNED, 8}));
    }
    static const char *const protections[] = {"read", "write", "execute"};
    field_flags(body->line, "prot", cursor_u32(body->bytes), protections, ARRAY_SIZE(protections));
    write_fields(body, LAYOUT({"flags", AS_HEX, 4}, NAME));
}

static void write_comm(const struct body *body)
{
    field_text(body->line, "exec", body->misc & MISC_COMM_EXEC ? "yes" : "no");
    write_fields(body, LAYOUT(NAME));
}

static void write_aux_flags(const struct body *body)
{
    static const char *const names[] = {"truncated", "overwrite", "partial",
                                        "collision", [8] = "raw"};
    field_flags(body->line, "flags", cursor_u64(body->bytes), names, ARRAY_SIZE(names));
}

static void write_switch(const struct body *body)
{
    field_text(body->line, "direction", body->misc & MISC_SWITCH_OUT ? "out" : "in");
    if (body->misc & MISC_SWITCH_PREEMPT)
        field_text(body->line, "preempted", "yes");
}

static void write_namespaces(const struct body *body)
{
    write_list(body, LAYOUT({"device", AS_UNSIGNED, 8}, {"inode", AS_HEX, 8}));
}

static void write_text_poke(const struct body *body)
{
    uint16_t old_size = cursor_u16(body->bytes);
    uint16_t new_size = cursor_u16(body->bytes);
    field_bytes(body->line, "old", cursor_split(body->bytes, old_size));
    field_bytes(body->line, "new", cursor_split(body->bytes, new_size));
}

static void write_deferred_chain(const struct body *body)
{
    uint64_t count = cursor_u64(body->bytes);
    const uint8_t *words = cursor_array(body->bytes, count, WORD);
    field_words(body->line, "callchain", cursor_over(words, words ? (size_t)count * WORD : 0));
}

static void write_id_index(const struct body *body)
{
    write_list(body, LAYOUT({"id", AS_HEX, 8}, {"index", AS_SIGNED, 8}, {"cpu", AS_SIGNED, 8},
                            {"tid", AS_SIGNED, 8}));
}

static void write_thread_map(const struct body *body)
{
    write_list(body, LAYOUT({"tid", AS_SIGNED, 8}, {"name", AS_STRING, 16}));
}

static void write_stat_config(const struct body *body)
{
    write_list(body, LAYOUT({"tag", AS_UNSIGNED, 8}, {"value", AS_UNSIGNED, 8}));
}

static void write_rest(const struct body *body)
{
    field_bytes(body->line, "bytes", *body->bytes);
}

static void write_event_update(const struct body *body)
{
    uint64_t kind = cursor_u64(body->bytes);
    field_unsigned(body->line, "kind", kind);
    field_hex(body->line, "id", cursor_u64(body->bytes));
    if (kind == EVENT_UPDATE_UNIT || kind == EVENT_UPDATE_NAME)
        field_text(body->line, kind == EVENT_UPDATE_NAME ? "name" : "unit",
                   cursor_string(body->bytes));
    else
        write_rest(body);
}

static void write_newer_time_conv(const struct body *body)
{
    if (body->bytes->left)
        write_fields(body, LAYOUT({"cycles", AS_UNSIGNED, 8}, {"mask", AS_HEX, 8},
                                  {"has_zero", AS_UNSIGNED, 1}, {"is_short", AS_UNSIGNED, 1}));
}

static void write_build_id(const struct body *body)
{
    header_text_build_id(body->line, body->misc, body->bytes);
}

static void write_auxtrace_info(const struct body *body)
{
    header_text_auxtrace_info(body->line, body->bytes);
}

static void write_feature(const struct body *body)
{
    uint64_t bit = cursor_u64(body->bytes);
    header_text_feature(body->line, bit, *body->bytes);
}

static const struct layout_field task_event[] = {
    {"pid", AS_SIGNED, 4},        {"parent_pid", AS_SIGNED, 4}, {"tid", AS_SIGNED, 4},
    {"parent_tid", AS_SIGNED, 4}, {"time", AS_TIME, 8},         {0},
};

static const struct layout_field throttling[] = {
    {"time", AS_TIME, 8}, {"id", AS_HEX, 8}, {"stream_id", AS_HEX, 8}, {0}};

/** For each type, the plain fields with which it begins, and what writes the others. */
static const struct body_form {
    const struct layout_field *head;
    void (*write_tail)(const struct body *body);
} forms[RECORD_TYPE_LIMIT] = {
    [RECORD_MMAP] = {LAYOUT(TASK, SPAN), write_mmap_name},
    [RECORD_LOST] = {LAYOUT({"id", AS_HEX, 8}, {"lost", AS_UNSIGNED, 8}), NULL},
    [RECORD_COMM] = {LAYOUT(TASK), write_comm},
    [RECORD_EXIT] = {task_event, NULL},
    [RECORD_THROTTLE] = {throttling, NULL},
    [RECORD_UNTHROTTLE] = {throttling, NULL},
    [RECORD_FORK] = {task_event, NULL},
    [RECORD_READ] = {LAYOUT(TASK), NULL},
    [RECORD_MMAP2] = {LAYOUT(TASK, SPAN), write_mmap2},
    [RECORD_AUX] = {LAYOUT({"offset", AS_HEX, 8}, {"size", AS_UNSIGNED, 8}), write_aux_flags},
    [RECORD_ITRACE_START] = {LAYOUT(TASK), NULL},
    [RECORD_LOST_SAMPLES] = {LAYOUT({"lost", AS_UNSIGNED, 8}), NULL},
    [RECORD_SWITCH] = {NULL, write_switch},
    [RECORD_SWITCH_CPU_WIDE] = {LAYOUT({"other_pid", AS_SIGNED, 4}, {"other_tid", AS_SIGNED, 4}),
                                write_switch},
    [RECORD_NAMESPACES] = {LAYOUT(TASK), write_namespaces},
    [RECORD_KSYMBOL] = {LAYOUT({"start", AS_HEX, 8}, {"size", AS_HEX, 4}, {"type", AS_UNSIGNED, 2},
                               {"flags", AS_HEX, 2}, NAME),
                        NULL},
    [RECORD_BPF_EVENT] = {LAYOUT({"type", AS_UNSIGNED, 2}, {"flags", AS_HEX, 2},
                                 {"id", AS_UNSIGNED, 4}, {"tag", AS_BYTES, 8}),
                          NULL},
    [RECORD_TEXT_POKE] = {LAYOUT({"address", AS_HEX, 8}), write_text_poke},
    [RECORD_AUX_OUTPUT_HW_ID] = {LAYOUT({"hw_id", AS_HEX, 8}), NULL},
    [RECORD_CALLCHAIN_DEFERRED] = {LAYOUT({"cookie", AS_HEX, 8}), write_deferred_chain},
    [RECORD_EVENT_TYPE] = {LAYOUT({"config", AS_HEX, 8}, NAME), NULL},
    [RECORD_TRACING_DATA] = {LAYOUT({"size", AS_UNSIGNED, 4}), NULL},
    [RECORD_BUILD_ID] = {NULL, write_build_id},
    [RECORD_ID_INDEX] = {NULL, write_id_index},
    [RECORD_AUXTRACE_INFO] = {NULL, write_auxtrace_info},
    [RECORD_AUXTRACE] = {LAYOUT({"size", AS_UNSIGNED, 8}, {"offset", AS_HEX, 8},
                                {"reference", AS_HEX, 8}, {"index", AS_SIGNED, 4},
                                {"tid", AS_SIGNED, 4}, {"cpu", AS_SIGNED, 4}),
                         NULL},
    [RECORD_AUXTRACE_ERROR] = {LAYOUT({"type", AS_UNSIGNED, 4}, {"code", AS_UNSIGNED, 4},
                                      {"cpu", AS_SIGNED, 4}, TASK, {"format", AS_UNSIGNED, 4},
                                      {"ip", AS_HEX, 8}, {"time", AS_TIME, 8},
                                      {"message", AS_STRING, 0}),
                               NULL},
    [RECORD_THREAD_MAP] = {NULL, write_thread_map},
    [RECORD_CPU_MAP] = {LAYOUT({"form", AS_UNSIGNED, 2}), write_rest},
    [RECORD_STAT_CONFIG] = {NULL, write_stat_config},
    [RECORD_STAT] = {LAYOUT({"id", AS_HEX, 8}, {"cpu", AS_SIGNED, 4}, {"thread", AS_SIGNED, 4},
                            {"value", AS_UNSIGNED, 8}, {"enabled", AS_UNSIGNED, 8},
                            {"running", AS_UNSIGNED, 8}),
                     NULL},
    [RECORD_STAT_ROUND] = {LAYOUT({"type", AS_UNSIGNED, 8}, {"time", AS_TIME, 8}), NULL},
    [RECORD_EVENT_UPDATE] = {NULL, write_event_update},
    [RECORD_TIME_CONV] = {LAYOUT({"shift", AS_UNSIGNED, 8}, {"multiplier", AS_UNSIGNED, 8},
                                 {"zero", AS_SIGNED, 8}),
                          write_newer_time_conv},
    [RECORD_FEATURE] = {NULL, write_feature},
    [RECORD_BPF_METADATA] = {NULL, write_rest},
    [RECORD_SCHEDSTAT_CPU] = {NULL, write_rest},
    [RECORD_SCHEDSTAT_DOMAIN] = {NULL, write_rest},
};

void record_body_text(struct field_line *line, uint32_t type, uint16_t misc, struct cursor *body)
{
    if (type >= RECORD_TYPE_LIMIT)
        return;
    const struct body_form *form = &forms[type];
    if (form->head)
        field_line_write_layout(line, form->head, body);
    if (form->write_tail && !body->overrun)
        form->write_tail(&(struct body){line, body, misc});
}
