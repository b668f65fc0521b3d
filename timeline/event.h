// What the timeline gives: batches of ranges, exceptions, gaps and recorded samples, each with its
// thread, CPU and time.
#pragma once

#include "auxtrace/perf_sample.h"
#include "base/table.h"
#include "decoder/decoder.h"
#include "machine/machine.h"

enum event_kind {
    EVENT_RANGES, // they follow on from each other, in one thread and one map
    EVENT_EXCEPTION,
    EVENT_GAP,
    EVENT_RECORDED, // a SAMPLE record, such as a tracepoint's
    EVENT_SWITCH,   // a thread leaves or gets a CPU, as a record says
    EVENT_LOST,     // a LOST record: the kernel had no room for `lost_events` records
};

enum privilege {
    PRIVILEGE_USER,
    PRIVILEGE_KERNEL,
    PRIVILEGE_GUEST
};

/** What follows an event on its CPU. */
enum sequel {
    SEQUEL_FLOW,  // the same thread goes on, at `next_address`
    SEQUEL_PAUSE, // trace is off, ends, or turns to another thread
    SEQUEL_GAP,
};

struct task {
    int32_t pid; // -1 if not known
    int32_t tid;
    const char *comm;   // at the time; NULL if not known. Equal names are equal pointers
    const char *cgroup; // its path; likewise
};

struct recorded_sample {
    const struct perf_attr *attr;
    struct perf_sample fields;
    uint16_t misc; // of its record
};

struct recorded_switch {
    bool is_out;
    bool is_preempted;
    bool is_cpu_wide;
    struct task_id other; // of a CPU-wide one: the next thread, or the previous
};

struct event {
    uint8_t kind;
    uint8_t privilege;
    uint8_t sequel;
    bool is_start; // trace begins or resumes here. Of a gap: it does not just prolong the last one
    uint8_t trace_id;
    uint8_t detail; // a gap_reason or an exception_kind
    uint16_t exception_number;
    int32_t cpu;   // -1 if not known
    uint32_t lane; // see struct stream_place
    struct task task;

    uint64_t time; // instructions are spread evenly after this, up to and including `end_time`
    uint64_t end_time;
    uint64_t pace;   // the time for each instruction, in fixed point
    uint64_t tick;   // orders events of equal time
    uint64_t number; // of a decoded event, in the order in which a timeline gives them, from 1

    uint64_t address; // the first instruction, the preferred return address, or where a gap begins
    const struct map *map; // there; may be NULL, but not for ranges
    uint64_t next_address; // where execution goes next; 0 if not known
    const struct map *next_map;

    union {
        const struct range *ranges;
        const struct recorded_sample *recorded;
        const struct recorded_switch *switched;
    };
    uint32_t range_count;
    bool is_merged; // of a gap: it is a new loss, though it prolongs a gap of another reason
    union {
        uint64_t instructions;
        uint64_t lost_bytes;  // of trace
        uint64_t lost_events; // of a LOST record, or of a live gap
    };
    uint64_t branches; // taken; for a gap, those of either kind that could not be followed
    uint64_t cycles;   // counted at its end, since the count before
};

/** Whether it was read from a record, not decoded. */
static inline bool event_is_from_record(const struct event *event)
{
    return event->kind >= EVENT_RECORDED;
}

/** The two halves of a table's key. */
struct thread_key {
    uint64_t ids;
    uint64_t cpu;
};

/** Tells threads apart. The idle thread, and threads that are not known, are one for each CPU. */
static inline struct thread_key event_thread_key(const struct event *event)
{
    return (struct thread_key){
        .ids = table_key_pair(event->task.pid, event->task.tid),
        .cpu = event->task.tid > 0 ? 0 : (uint64_t)event->cpu + 1,
    };
}

typedef struct error *event_visitor_fn(void *context, const struct event *event);

enum {
    PACE_FRACTION_BITS = 24
};

/** Must follow any change of a batch's times. */
static inline void event_set_pace(struct event *event)
{
    uint64_t span = min_u64(event->end_time - event->time, UINT64_MAX >> (PACE_FRACTION_BITS + 1));
    // Rounded up, so that the last instruction is not left short of the end.
    event->pace = span ? ((span << PACE_FRACTION_BITS) - 1) / event->instructions + 1 : 0;
}

/** When the instruction at @index of a batch had run. */
static inline uint64_t event_time_of(const struct event *event, uint64_t index)
{
    return min_u64(event->time + ((index + 1) * event->pace >> PACE_FRACTION_BITS),
                   event->end_time);
}

/** How many of a batch's instructions had run before @time. */
static inline uint64_t event_count_before(const struct event *event, uint64_t time)
{
    if (time > event->end_time)
        return event->instructions;
    uint64_t low = 0;
    for (uint64_t high = event->instructions; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (event_time_of(event, middle) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/** Where the range at @index of a batch leads, or 0. */
static inline uint64_t event_target_of(const struct event *event, uint32_t index)
{
    return index + 1 < event->range_count ? event->ranges[index + 1].start : event->next_address;
}

/** The address of the instruction at @index of one of a batch's ranges. */
static inline uint64_t event_address_in(const struct event *event, const struct range *range,
                                        uint32_t index)
{
    const uint8_t *code =
        range_isa(range) == ISA_T32 ? map_code_at(event->map, range->start, range->size) : NULL;
    return code ? range_address_of(range, code, index) : range->start + (uint64_t)index * 4;
}
