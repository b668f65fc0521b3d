// What the tests of counts files share: a scratch folder, in which they run shell commands with
// this build's etmscope on the PATH, and with $SOURCE as the source tree.
#pragma once

#include "tests/support/files.h"
#include "tests/support/testing.h"

/** @script must exit with @status, and unless it is NULL print exactly @output. */
void expect_output(const char *folder, const char *script, int status, const char *output);

/** @script must exit with @status, and say @part on standard error. */
void expect_message(const char *folder, const char *script, int status, const char *part);

/** Each command of @script must succeed. */
void expect_success(const char *folder, const char *script);

/**
 * Makes the captures of test-data/counts/version-1.trace, as a/perf.data and b/perf.data, and
 * their counts, as a.counts and b.counts. Scripts find their code with the options in $CODE.
 */
void make_two_captures(const char *folder);
