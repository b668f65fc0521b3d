// What a capture's timestamps are worth, and the time that each one stands for.
#pragma once

#include "decoder/decoder.h"
#include "timeline/capture.h"

enum time_kind {
    TIME_NONE,
    TIME_COARSE,  // the AUX records' times
    TIME_ORDERED, // timestamps order the CPUs, and are fitted between the AUX records' times
    TIME_EXACT,   // timestamps convert to perf's clock; only this kind gives durations
};

enum timestamp_use {
    TIMESTAMPS_AS_RECORDED,
    TIMESTAMPS_ARE_VIRTUAL, // --itrace=T
    TIMESTAMPS_IGNORED,     // --itrace=Z
};

/** A point of the rising line from timestamps to times. */
struct knot {
    uint64_t timestamp;
    uint64_t time;
    bool is_limit; // the time is an upper bound, not a lower one
};

struct clock {
    enum time_kind kind;
    bool uses_timestamps;
    bool needs_order;      // otherwise times serve only to tell threads, their names and code apart
    bool is_asserted;      // by the user, so it is not doubted
    bool is_ignored;       // likewise
    const char *shortfall; // why the time is not exact
    struct time_conv conv;
    VEC(struct knot) knots;
};

/** Without @needs_order it spares the work of fitting timestamps, and may settle for coarse. */
MUST_CHECK struct error *clock_init(struct clock *clock, const struct capture *capture,
                                    enum timestamp_use use, bool needs_order,
                                    struct decoder *decoder);

/** Never falls as @timestamp rises. */
uint64_t clock_time_of(const struct clock *clock, uint64_t timestamp);

/** The latest time that a timestamp of @stream can be believed to give, or TIME_NEVER. */
uint64_t clock_latest_in(const struct clock *clock, const struct capture *capture,
                         const struct stream *stream);

void clock_free(struct clock *clock);

const char *time_kind_name(enum time_kind kind);
