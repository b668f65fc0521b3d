// Reads what a recorded sample says about system calls, whichever event carries it.
#pragma once

#include "analysis/syscalls/call.h"
#include "tracepoint/formats.h"

enum payload_kind {
    PAYLOAD_OTHER,
    PAYLOAD_ENTRY,
    PAYLOAD_EXIT,
    PAYLOAD_FILE_NAME, // from probe:vfs_getname, within a call
    PAYLOAD_NEW_TASK,
    PAYLOAD_TASK_END,
    PAYLOAD_MALFORMED, // it should have been one of the above
};

/** Each of these reports the same calls, so one call may come several times. */
enum payload_source {
    SOURCE_RAW = 1 << 0,       // raw_syscalls:*
    SOURCE_NAMED = 1 << 1,     // syscalls:*
    SOURCE_AUGMENTED = 1 << 2, // perf's __augmented_syscalls__
};

/** Only the members of its kind are set. The cursors borrow the sample's bytes. */
struct syscall_payload {
    enum payload_kind kind;
    enum payload_source source;
    int64_t number;
    uint64_t registers[SYSCALL_ARGUMENTS];
    const struct declared_arguments *declared;
    struct cursor details[SYSCALL_ARGUMENTS]; // of SOURCE_NAMED
    struct cursor tail;                       // what perf added, or the file name
    int64_t result;
    int32_t child;
};

/** A zeroed one, with its formats, is ready. */
struct payload_reader {
    struct tracepoint_formats *formats; // may be NULL
    struct table layouts;               // by attr
    struct arena storage;
};

MUST_CHECK struct error *payload_read(struct payload_reader *reader,
                                      const struct recorded_sample *sample,
                                      struct syscall_payload *payload);

/** Gives @call the strings and addresses that the payload of an entry or a file name holds. */
MUST_CHECK struct error *payload_add_details(const struct syscall_payload *payload,
                                             struct call *call);

void payload_reader_free(struct payload_reader *reader);

/** Whether the event @name, as in "raw_syscalls:sys_enter", reports entries or exits. */
bool event_name_reports_calls(const char *name);
bool event_name_reports_exits(const char *name);

/** Whether it reports the entries of close(). */
bool event_name_reports_closes(const char *name);
