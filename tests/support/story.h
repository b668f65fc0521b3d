// One small capture, for tests that put it into many containers. In time order, thread 7 makes
// system call 1, runs two instructions of `one`, makes call 2, runs two of `two`, and makes call 3.
#pragma once

#include "test-data/generator/trace_case.h"
#include "tests/support/program.h"

enum story_variant {
    STORY_FILE,
    STORY_PIPE, // which has no build IDs
};

/** Writes perf.data and symfs/app into @folder. The caller frees the result. */
struct trace_case *story_build(const char *folder, enum story_variant variant);

/** The same for another case, given as @text. */
struct trace_case *story_build_other(const char *folder, const char *text, size_t variant);

/** The arguments that come before the input's, for story_assert_told(). */
#define STORY_SCRIPT "script", "--itrace=i2i", "-F", "comm,ip,sym,trace"

/** @result, which it frees, must hold the whole story, and @warning or else no warning. */
void story_assert_told(struct program_result result, const char *warning);

/** @result, which it frees, must be a failure whose message contains @part. */
void assert_refused(struct program_result result, const char *part);
