#include "analysis/syscalls/payloads.h"

#include "tracepoint/fields.h"

#include <fnmatch.h>
#include <stdio.h>

enum {
    COMMON_FIELDS_BYTES = 8,
    LARGEST_SOCKET_ADDRESS = 128,
    EVENT_NAME_SIZE = 256,
};

static const struct known_event {
    const char *pattern;
    enum payload_kind kind;
    enum payload_source source;
    const char *number_field;
    const char *value_field;
} known_events[] = {
    {"raw_syscalls:sys_enter", PAYLOAD_ENTRY, SOURCE_RAW, "id", "args"},
    {"raw_syscalls:sys_exit", PAYLOAD_EXIT, SOURCE_RAW, "id", "ret"},
    {"syscalls:sys_enter_*", PAYLOAD_ENTRY, SOURCE_NAMED, "__syscall_nr", ""},
    {"syscalls:sys_exit_*", PAYLOAD_EXIT, SOURCE_NAMED, "__syscall_nr", "ret"},
    {"*__augmented_syscalls__*", PAYLOAD_ENTRY, SOURCE_AUGMENTED, "", ""},
    {"probe:vfs_getname*", PAYLOAD_FILE_NAME, 0, "", "pathname"},
    {"sched:sched_process_fork", PAYLOAD_NEW_TASK, 0, "", "child_pid"},
    {"sched:sched_process_exit", PAYLOAD_TASK_END, 0, "", ""},
};

/** Where one event keeps what is needed. */
struct layout {
    const struct known_event *event; // NULL for any other
    struct tracepoint_field number;
    struct tracepoint_field value;
    struct declared_arguments declared;
    struct tracepoint_field arguments[SYSCALL_ARGUMENTS];
    struct tracepoint_field details[SYSCALL_ARGUMENTS];
};

static const struct known_event *find_known_event(const char *name)
{
    for (size_t i = 0; name && i < ARRAY_SIZE(known_events); i++) {
        if (fnmatch(known_events[i].pattern, name, 0) == 0)
            return &known_events[i];
    }
    return NULL;
}

bool event_name_reports_calls(const char *name)
{
    const struct known_event *event = find_known_event(name);
    return event && event->source;
}

bool event_name_reports_exits(const char *name)
{
    const struct known_event *event = find_known_event(name);
    return event && event->kind == PAYLOAD_EXIT;
}

bool event_name_reports_closes(const char *name)
{
    const struct known_event *event = find_known_event(name);
    if (!event || event->kind != PAYLOAD_ENTRY)
        return false;
    return event->source != SOURCE_NAMED || strcmp(name, "syscalls:sys_enter_close") == 0;
}

/** The arguments follow the number. Recent kernels add `__NAME_val` for what NAME points at. */
static void find_arguments(struct tracepoint_formats *formats, uint64_t id, struct layout *layout)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        struct tracepoint_field field = tracepoint_field_at(formats, id, i + 1);
        if (field.place != FIELD_INLINE)
            return;
        char name[EVENT_NAME_SIZE];
        snprintf(name, sizeof(name), "__%s_val", field.name);
        layout->arguments[i] = field;
        layout->details[i] = tracepoint_field_find(formats, id, name);
        layout->declared.names[layout->declared.count++] = field.name;
    }
}

static void find_layout(struct tracepoint_formats *formats, const struct perf_attr *attr,
                        struct layout *layout)
{
    if (attr->type != ATTR_TYPE_TRACEPOINT) {
        const struct known_event *event = find_known_event(attr->name);
        layout->event = event && event->source == SOURCE_AUGMENTED ? event : NULL;
        return;
    }
    char name[EVENT_NAME_SIZE];
    if (tracepoint_formats_name(formats, attr->config, name, sizeof(name)))
        layout->event = find_known_event(name);
    if (!layout->event)
        return;
    layout->number = tracepoint_field_find(formats, attr->config, layout->event->number_field);
    layout->value = tracepoint_field_find(formats, attr->config, layout->event->value_field);
    if (layout->event->source != SOURCE_NAMED)
        return;
    if (!tracepoint_field_exists(&layout->number)) // its name before Linux 4.6
        layout->number = tracepoint_field_find(formats, attr->config, "nr");
    if (layout->event->kind == PAYLOAD_ENTRY)
        find_arguments(formats, attr->config, layout);
}

static bool read_signed(const struct tracepoint_field *field, const struct cursor *raw,
                        int64_t *value)
{
    uint64_t bits = 0;
    bool is_whole = tracepoint_field_elements(field, raw, 1, &bits);
    *value = (int64_t)bits;
    return is_whole;
}

/** A copy of a 64-bit kernel's raw_syscalls:sys_enter, and then what the arguments point at. */
static bool read_augmented_entry(struct cursor raw, struct syscall_payload *payload)
{
    cursor_skip(&raw, COMMON_FIELDS_BYTES);
    payload->number = (int64_t)cursor_u64(&raw);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        payload->registers[i] = cursor_u64(&raw);
    payload->tail = raw;
    return !raw.overrun;
}

static bool read_named_entry(const struct layout *layout, struct cursor raw,
                             struct syscall_payload *payload)
{
    payload->declared = &layout->declared;
    memset(payload->registers, 0, sizeof(payload->registers));
    memset(payload->details, 0, sizeof(payload->details));
    for (size_t i = 0; i < layout->declared.count; i++) {
        if (!tracepoint_field_number(&layout->arguments[i], raw, &payload->registers[i]))
            return false;
        if (tracepoint_field_exists(&layout->details[i]) &&
            !tracepoint_field_bytes(&layout->details[i], raw, &payload->details[i]))
            return false;
    }
    return true;
}

static bool read_entry(const struct layout *layout, const struct cursor *raw,
                       struct syscall_payload *payload)
{
    payload->declared = NULL;
    if (payload->source == SOURCE_AUGMENTED)
        return read_augmented_entry(*raw, payload);
    if (!read_signed(&layout->number, raw, &payload->number))
        return false;
    if (payload->source == SOURCE_NAMED)
        return read_named_entry(layout, *raw, payload);
    return tracepoint_field_elements(&layout->value, raw, SYSCALL_ARGUMENTS, payload->registers);
}

static bool read_fields(const struct layout *layout, const struct cursor *raw,
                        struct syscall_payload *payload)
{
    int64_t child = 0;
    bool is_whole = true;
    switch (payload->kind) {
    case PAYLOAD_ENTRY:
        return read_entry(layout, raw, payload);
    case PAYLOAD_EXIT:
        return read_signed(&layout->number, raw, &payload->number) &&
               read_signed(&layout->value, raw, &payload->result);
    case PAYLOAD_FILE_NAME:
        return tracepoint_field_bytes(&layout->value, *raw, &payload->tail);
    case PAYLOAD_NEW_TASK:
        is_whole = read_signed(&layout->value, raw, &child);
        payload->child = (int32_t)child;
        return is_whole;
    default:
        return true;
    }
}

struct error *payload_read(struct payload_reader *reader, const struct recorded_sample *sample,
                           struct syscall_payload *payload)
{
    struct layout *layout = table_get(&reader->layouts, (uintptr_t)sample->attr, 0);
    if (unlikely(!layout)) {
        TRY_ALLOC(layout = arena_alloc(&reader->storage, sizeof(*layout)));
        find_layout(reader->formats, sample->attr, layout);
        TRY_ALLOC(table_put(&reader->layouts, (uintptr_t)sample->attr, 0, layout));
    }
    payload->kind = layout->event ? layout->event->kind : PAYLOAD_OTHER;
    payload->source = layout->event ? layout->event->source : 0;
    if (!read_fields(layout, &sample->fields.raw, payload))
        payload->kind = PAYLOAD_MALFORMED;
    return NULL;
}

static struct error *add_detail(struct call *call, size_t index, struct cursor bytes)
{
    TRY_ALLOC(call_add_detail(call, index, bytes.at, bytes.left));
    return NULL;
}

/** A size, an error code, and then that many bytes. */
static struct cursor read_augmented_value(struct cursor *tail)
{
    uint32_t size = cursor_u32(tail);
    cursor_u32(tail);
    return cursor_split(tail, size);
}

/** perf 6.1 adds the address bare, and later versions as they add a string. */
static struct cursor read_augmented_address(struct cursor *tail, uint32_t length)
{
    size_t size = (size_t)min_u64(length, LARGEST_SOCKET_ADDRESS);
    struct cursor trial = *tail;
    struct cursor value = read_augmented_value(&trial);
    return value.left == size ? value : cursor_split(tail, size);
}

static struct error *add_augmented_details(struct cursor tail, struct call *call)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        enum argument_type type = call_argument_type(call, i);
        if (type == ARG_PATH)
            TRY(add_detail(call, i, read_augmented_value(&tail)));
        else if (type == ARG_SOCKET_ADDRESS && i + 1 < SYSCALL_ARGUMENTS)
            TRY(add_detail(call, i,
                           read_augmented_address(&tail, (uint32_t)call->arguments[i + 1])));
    }
    return NULL;
}

/** The kernel fetches a call's names in the order of its arguments. */
static struct error *add_file_name(struct cursor name, struct call *call)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (call_argument_type(call, i) == ARG_PATH && !call_detail(call, i))
            return add_detail(call, i, name);
    }
    return NULL;
}

struct error *payload_add_details(const struct syscall_payload *payload, struct call *call)
{
    if (payload->kind == PAYLOAD_FILE_NAME)
        return add_file_name(payload->tail, call);
    if (payload->source == SOURCE_AUGMENTED)
        return add_augmented_details(payload->tail, call);
    for (size_t i = 0; payload->source == SOURCE_NAMED && i < SYSCALL_ARGUMENTS; i++) {
        enum argument_type type = call_argument_type(call, i);
        if (argument_is_text(type) || type == ARG_WRITTEN_DATA)
            TRY(add_detail(call, i, payload->details[i]));
    }
    return NULL;
}

void payload_reader_free(struct payload_reader *reader)
{
    table_free(&reader->layouts);
    arena_free(&reader->storage);
}
