// Which thread ran on each CPU and when, in a bounded number of spans. Whenever there are too many,
// the shortest neighbours are joined, and a joined span goes by its largest thread.
//
// Places on the axis are times if those are exact, and otherwise count the instructions so far.
#pragma once

#include "timeline/filter.h"

enum {
    MAX_CPU_SPANS = 20000,
    MAX_CPU_LANES = 256
};

struct cpu_span {
    uint64_t start;
    uint64_t end;
    uint64_t count;  // of instructions, or of gaps
    uint64_t own;    // how many of them are surely the thread's
    uint64_t thread; // table_key_pair() of its pid and tid
};

typedef VEC(struct cpu_span) cpu_span_list;

struct cpu_lane {
    uint32_t number; // the timeline's
    int32_t cpu;     // -1 in per-thread mode
    cpu_span_list spans;
    cpu_span_list gaps;
};

/** A zeroed one, with its first two members, is ready. */
struct cpu_spans {
    const struct filter *filter; // all but its symbols
    bool has_durations;

    VEC(struct cpu_lane) lanes;
    uint64_t start; // of the first span
    uint64_t end;
    uint64_t left_out; // instructions of lanes beyond the limit

    size_t span_count;
    uint64_t grain; // neighbours that together are shorter are one span
    struct table lane_indexes;
};

/** Takes each event of an ordered timeline. */
MUST_CHECK struct error *cpu_spans_take(struct cpu_spans *spans, const struct event *event);

/** Sorts the lanes by CPU. */
void cpu_spans_finish(struct cpu_spans *spans);

void cpu_spans_free(struct cpu_spans *spans);
