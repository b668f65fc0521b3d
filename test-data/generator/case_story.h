// What the files that write a case's records share: the story so far, and the words that every
// statement takes. Failures are kept in the case's text.
#pragma once

#include "base/table.h"
#include "test-data/generator/case_code.h"
#include "test-data/generator/case_setup.h"

struct story {
    struct case_text *text;
    const struct case_code *code;
    const struct case_setup *setup;
    struct capture_builder *builder;
    struct table pids;   // by TID
    int32_t default_tid; // the first thread's
    uint64_t now_ns;     // the latest time so far
    struct packer jitdump;
    bool has_jit_counter;

    // The statement at hand.
    struct word *words;
    unsigned line;
};

/** A list of these ends with a NULL name. */
struct statement_kind {
    const char *name;
    void (*tell)(struct story *story); // NULL for those that are read elsewhere
};

extern const struct statement_kind task_statements[];
extern const struct statement_kind sample_statements[];
extern const struct statement_kind made_code_statements[];

/** The value of the statement's word @key. */
uint64_t story_number(struct story *story, const char *key, uint64_t fallback);
int32_t story_id(struct story *story, const char *key, int32_t fallback);

int32_t story_pid_of(const struct story *story, int32_t tid);

/** The statement's `at`, or else a little after the latest time so far. */
uint64_t story_take_time(struct story *story);

/** The statement's thread and CPU, without or with its time. */
struct builder_origin story_untimed_origin(struct story *story);
struct builder_origin story_origin(struct story *story);

/** Writes the JIT's dump beside the capture. */
MUST_CHECK struct error *story_save_jitdump(const struct story *story, const char *capture_path);
