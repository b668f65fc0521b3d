// A capture's events as the library gives them: one entry for each range, exception and gap, with
// the fields that test-data/README.md names.
#pragma once

#include "test-data/generator/trace_case.h"
#include "timeline/timeline.h"

enum {
    MAX_LISTED_FIELDS = 16
};

struct listed_field {
    const char *key;
    const char *text; // or NULL, and then:
    uint64_t number;
    bool is_address;
};

struct listed_event {
    const char *kind;
    struct listed_field fields[MAX_LISTED_FIELDS];
    size_t field_count;
};

/** Its strings live as long as the case's text. */
struct listing {
    VEC(struct listed_event) events;
    enum time_kind time_kind;
};

/** Decodes the case, and fails the test if time goes back. See capture_options for @slice_bytes. */
struct listing listing_of(struct trace_case *built, enum engine_kind engine, size_t slice_bytes);
