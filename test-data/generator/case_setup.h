// How a case is recorded: its `capture` and `cpu` statements, and what they leave to the rest.
// Failures are kept in the case's text.
#pragma once

#include "base/vec.h"
#include "test-data/generator/capture_builder.h"
#include "test-data/generator/case_text.h"

struct case_setup {
    struct builder_options options;
    VEC(struct trace_unit) units; // by rising CPU
    VEC(int32_t) tids;
    bool is_raw;    // pieces have no frames
    uint64_t epoch; // the trace clock's reading at time 0
    uint64_t tick_ns;
};

/** Fills a zeroed @setup. @capture_words are those of the chosen `capture` statement, or NULL. */
void case_setup_read(struct case_setup *setup, struct case_text *text, struct word *capture_words);
void case_setup_free(struct case_setup *setup);

/** NULL if @cpu is not recorded. */
struct trace_unit *case_setup_unit(const struct case_setup *setup, int32_t cpu);
