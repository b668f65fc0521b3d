// A case file (test-data/README.md) made into a perf.data and a symfs.
// What the case expects stays in its text, for the tests to read.
#pragma once

#include "test-data/generator/case_code.h"

struct trace_case {
    struct case_text text;
    struct case_code code;
    bool is_pipe;
    const char *folder;
    const char *capture_path;
    const char *symfs_path;
    const char *vmlinux_path; // NULL if the case has no kernel
};

/**
 * Writes perf.data and symfs/ into @folder, which must exist. Each `capture` statement is one
 * variant of the case, counted from 0. A case with none has one variant.
 */
MUST_CHECK struct error *trace_case_build(const char *path, size_t variant, const char *folder,
                                          struct trace_case **out);

void trace_case_free(struct trace_case *trace_case);
DEFINE_AUTO(trace_case_free, trace_case)
