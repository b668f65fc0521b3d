// Why trace or code is missing. docs/gaps.md explains each reason and its remedy.
#pragma once

#include <stdbool.h>

enum gap_reason {
    GAP_NONE,
    GAP_OVERFLOW,       // the trace unit made trace faster than it could send it
    GAP_LOST_DATA,      // a buffer wrapped, filled up, or is not in the file
    GAP_BAD_PACKET,     // the bytes are not valid trace
    GAP_UNSYNCED,       // bytes before the first sync point
    GAP_UNKNOWN_ID,     // frames under a trace ID that no CPU has
    GAP_MISSING_CODE,   // no bytes are known for an address that ran
    GAP_WRONG_CODE,     // the bytes at hand are not those that ran
    GAP_AMBIGUOUS_CODE, // the address held different code at times that cannot be told apart
    GAP_UNKNOWN_PATH,   // the trace does not say where execution was
    GAP_REASON_COUNT,
};

static inline const char *gap_reason_name(enum gap_reason reason)
{
    static const char *const names[GAP_REASON_COUNT] = {
        "none",       "overflow",     "lost-data",  "bad-packet",     "unsynced",
        "unknown-id", "missing-code", "wrong-code", "ambiguous-code", "unknown-path",
    };
    return names[reason];
}

static inline bool gap_is_about_code(enum gap_reason reason)
{
    return reason == GAP_MISSING_CODE || reason == GAP_WRONG_CODE || reason == GAP_AMBIGUOUS_CODE;
}
