// A reader decodes a capture, and gives the events of all its CPUs in the order of their times.
// They are the same for any number of threads.
#ifndef ETMSCOPE_READER_H
#define ETMSCOPE_READER_H

#include <etmscope/capture.h>

struct etmscope_reader;

struct etmscope_reader_options {
    size_t size;
    /**
     * The letters of --itrace, but for g and l. With "b", "i1000i" and the like, branch and
     * instruction samples take the place of ranges and exceptions. "T" or "Z" alone keeps those.
     */
    const char *itrace;
    uint32_t engine; // an etmscope_engine
    uint32_t jobs;   // threads that decode, the caller's among them; 1 by default, at most 1024
};

enum etmscope_event_kind {
    ETMSCOPE_EVENT_RANGES = 1, // they follow on from each other, in one thread and one map
    ETMSCOPE_EVENT_EXCEPTION = 2,
    ETMSCOPE_EVENT_GAP = 3,
    ETMSCOPE_EVENT_RECORDED = 4, // a sample that the kernel wrote, such as a tracepoint's
    ETMSCOPE_EVENT_BRANCH = 5,
    ETMSCOPE_EVENT_INSTRUCTION = 6,
    ETMSCOPE_EVENT_LOST = 7, // the kernel had no room for some records, such as tracepoints
};

/** ETMv3, PTM and M-profile trace do not tell, so outside a kernel's map their code is USER. */
enum etmscope_privilege {
    ETMSCOPE_PRIVILEGE_USER = 0,
    ETMSCOPE_PRIVILEGE_KERNEL = 1,
    ETMSCOPE_PRIVILEGE_GUEST = 2,
};

/** They have the values of perf's PERF_IP_FLAG. */
enum etmscope_branch_flag {
    ETMSCOPE_BRANCH_ANY = 0x1,
    ETMSCOPE_BRANCH_CALL = 0x2,
    ETMSCOPE_BRANCH_RETURN = 0x4,
    ETMSCOPE_BRANCH_CONDITIONAL = 0x8,
    ETMSCOPE_BRANCH_SYSCALL = 0x10,
    ETMSCOPE_BRANCH_ASYNC = 0x20,
    ETMSCOPE_BRANCH_INTERRUPT = 0x40,
    ETMSCOPE_BRANCH_TRACE_BEGIN = 0x100,
    ETMSCOPE_BRANCH_TRACE_END = 0x200,
};

/** Members that do not apply to its kind are zero. */
struct etmscope_event {
    size_t size;
    uint32_t kind;      // an etmscope_event_kind
    uint32_t privilege; // an etmscope_privilege
    int32_t cpu;        // each of these three is -1 if not known
    int32_t pid;
    int32_t tid;
    /** Trace begins or resumes with these ranges; or this gap is not just more of the last one. */
    bool is_start;
    const char *comm; // NULL if not known

    uint64_t time_ns;
    uint64_t end_time_ns; // later than time_ns only for ranges, which are spread between the two

    /** The first instruction; where an exception returns to or a gap begins; a sample's IP. */
    uint64_t address;
    /** Where a branch, an exception or the last range leads. Each of the two is 0 if not known. */
    uint64_t target;
    const struct etmscope_map *map; // each may be NULL
    const struct etmscope_map *target_map;

    // Ranges
    const struct etmscope_range *ranges;
    size_t range_count;
    uint64_t instructions;
    uint64_t cycles; // counted at the end of ranges or an exception, since the count before

    // An exception
    uint32_t exception;        // an etmscope_exception
    uint32_t exception_number; // the protocol's own

    // A gap
    uint32_t gap;        // an etmscope_gap
    uint64_t lost_bytes; // of trace

    uint64_t lost_records; // of ETMSCOPE_EVENT_LOST

    // Samples
    uint64_t period;
    uint32_t branch_flags;
    const char *name;    // of a recorded one's event, such as "sched:sched_switch"
    const void *payload; // a tracepoint's
    size_t payload_size;
};

/** A capture may have several readers. @options may be NULL. */
ETMSCOPE_API struct etmscope_error *
etmscope_reader_open(struct etmscope_capture *capture,
                     const struct etmscope_reader_options *options,
                     struct etmscope_reader **reader);

ETMSCOPE_API void etmscope_reader_free(struct etmscope_reader *reader);

/**
 * Sets @event to the next one, or to NULL at the end. It lasts, with its ranges and payload, until
 * the next call. After an error, every later call fails too.
 */
ETMSCOPE_API struct etmscope_error *etmscope_reader_next(struct etmscope_reader *reader,
                                                         const struct etmscope_event **event);

enum etmscope_time_kind {
    ETMSCOPE_TIME_NONE = 0,
    ETMSCOPE_TIME_COARSE = 1,  // each buffer's trace has the time at which it was saved
    ETMSCOPE_TIME_ORDERED = 2, // times give the true order of the CPUs' trace
    ETMSCOPE_TIME_EXACT = 3,   // perf's clock; only this kind gives durations
};

ETMSCOPE_API enum etmscope_time_kind
etmscope_reader_time_kind(const struct etmscope_reader *reader);

/** What a capture gave, and each way in which that can be less than what ran. */
struct etmscope_totals {
    size_t size;
    bool is_whole;    // none of the losses below, nor any that a later release adds
    bool is_cut_off;  // the file ends early, or its recorder was killed. That makes no gap
    bool is_snapshot; // `perf record -S` kept only the latest trace. Nor does that
    uint64_t instructions;
    uint64_t branches; // taken
    uint64_t gaps;
    uint64_t lost_records;       // that the kernel had no room for
    uint64_t malformed_records;  // that were skipped
    uint64_t false_instructions; // of `instructions`, those from code that the trace contradicts
};

/** Fills in @totals. False if the events have not ended, or `size` is not set. */
ETMSCOPE_API bool etmscope_reader_totals(const struct etmscope_reader *reader,
                                         struct etmscope_totals *totals);

/**
 * Once the events have ended: sentences, counted from 0, on what was lost or why nothing decoded,
 * and how to mend it. NULL beyond the last. They last until the reader is freed.
 */
ETMSCOPE_API const char *etmscope_reader_warning(const struct etmscope_reader *reader,
                                                 size_t index);

// These three read the tracepoint that was given last. They fail if the last event is no
// tracepoint, or has no such field.

/** Element @index of the field, or with 0 its only value. One that is signed is sign-extended. */
ETMSCOPE_API bool etmscope_reader_field_number(struct etmscope_reader *reader, const char *field,
                                               uint32_t index, uint64_t *value);

/** Copies the field into @text, cut to @size bytes with its NUL. */
ETMSCOPE_API bool etmscope_reader_field_string(struct etmscope_reader *reader, const char *field,
                                               char *text, size_t size);

/** The payload as its format prints it, or NULL. It lasts until the capture prints another. */
ETMSCOPE_API const char *etmscope_reader_payload_text(struct etmscope_reader *reader);

#endif
