// A sum: the counts of any number of captures, in a form that depends on no machine and no boot.
// It is what a counts file holds, and docs/fleets.md describes each table.
//
// A table is a list of rows, each a key and some counts. Adding sums adds the counts of rows with
// equal keys, and so needs no binary.
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/vec.h"

#define SUM_GREATEST_COUNT ((uint64_t)INT64_MAX)

enum sum_limit {
    SUM_MOST_ROWS = 1 << 24, // in one table
    SUM_MOST_NAMES = 1 << 22,
    SUM_LONGEST_NAME = 1 << 16,
    SUM_LONGEST_RUN = (1 << 30) - 1, // in bytes
};

// Files hold the numbers of the enums below, so a change to any needs a new version.

enum sum_table {
    SUM_TOTALS,      // an enum sum_total: its count
    SUM_GAPS,        // a reason: LOSS_ counts
    SUM_CODE_LOSSES, // CODE_LOSS_ columns: LOSS_ counts
    SUM_IMAGES,      // an image: the captures that mapped it
    // The keys of these begin with the SITE_ columns.
    SUM_SITE_GAPS, // gaps
    SUM_RUNS,      // RUN_ columns: executions
    SUM_CYCLES,    // PLACE_OFFSET: cycles
    SUM_FUNCTIONS, // FUNCTION_NAME: FUNCTION_ counts. For code that no file holds
    SUM_TABLE_COUNT
};

enum sum_total {
    TOTAL_CAPTURES,
    TOTAL_FILTERED_CAPTURES,
    TOTAL_CUT_OFF_CAPTURES,
    TOTAL_SNAPSHOT_CAPTURES,
    TOTAL_LOST_RECORDS,
    TOTAL_MALFORMED_RECORDS,
    TOTAL_TRACE_BYTES,
    TOTAL_INSTRUCTIONS, // this and the rest are of the whole trace, before any filter
    TOTAL_BRANCHES,
    TOTAL_CYCLES,
    TOTAL_EXCEPTIONS,
    TOTAL_GAPS,
    TOTAL_BAD_TIMESTAMPS,
    SUM_TOTAL_COUNT
};

enum site_column {
    SITE_COMM,
    SITE_CGROUP,
    SITE_IMAGE,
    PLACE_OFFSET,
    FUNCTION_NAME = PLACE_OFFSET
};

enum run_column {
    RUN_SIZE = PLACE_OFFSET + 1,
    RUN_INSTRUCTIONS,
    RUN_ISA,
    RUN_LAST_SIZE,
    RUN_EXIT, // EXIT_PLAIN unless it ended in a taken branch
    RUN_TARGET_IMAGE,
    RUN_TARGET_OFFSET,
    SUM_KEY_WORDS
};

enum code_loss_column {
    CODE_LOSS_REASON,
    CODE_LOSS_IMAGE,
    CODE_LOSS_PRIVILEGE
};

enum loss_count_column {
    LOSS_GAPS,
    LOSS_BYTES,
    LOSS_BRANCHES
};

enum function_count_column {
    FUNCTION_INSTRUCTIONS,
    FUNCTION_BRANCHES,
    FUNCTION_CYCLES,
    FUNCTION_ENTRIES,
    SUM_COUNT_WORDS
};

/** Words that its table does not use are 0. */
struct sum_row {
    uint64_t key[SUM_KEY_WORDS];
    uint64_t counts[SUM_COUNT_WORDS];
};

enum column_kind {
    COLUMN_NUMBER,
    COLUMN_NAME,  // the number of one of the sum's names; 0 for none
    COLUMN_IMAGE, // the same, and the name is an image's label
};

struct sum_table_spec {
    const char *name;
    unsigned key_words;
    unsigned count_words;
    struct {
        enum column_kind kind;
        uint64_t greatest; // of a number
    } columns[SUM_KEY_WORDS];
};

extern const struct sum_table_spec sum_table_specs[SUM_TABLE_COUNT];

struct sum_rows {
    VEC(struct sum_row) rows;
    size_t folded_count; // how many there were when equal keys were last added up
};

/** A zeroed one is empty. */
struct sum {
    struct sum_rows tables[SUM_TABLE_COUNT];
    VEC(const char *) names; // a name's number is its index + 1
    struct names storage;
    struct table numbers; // by name
};

/** The number of @name, which is added if it is new. NULL has the number 0. */
MUST_CHECK struct error *sum_number_name(struct sum *sum, const char *name, uint64_t *number);

static inline const char *sum_name(const struct sum *sum, uint64_t number)
{
    return number ? sum->names.items[number - 1] : NULL;
}

/** Ignores a row whose counts are all 0. */
MUST_CHECK struct error *sum_add_row(struct sum *sum, enum sum_table table, struct sum_row row);

MUST_CHECK struct error *sum_add(struct sum *sum, const struct sum *other);

/** Puts the sum in the one form that equal sums share: only the names in use, and all in order. */
MUST_CHECK struct error *sum_settle(struct sum *sum);

/** Of a settled sum. */
uint64_t sum_total(const struct sum *sum, enum sum_total total);

int sum_row_compare(const void *a, const void *b);

void sum_free(struct sum *sum);
