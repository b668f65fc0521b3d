// Assertions on what the public API returns.
#pragma once

#include "tests/support/testing.h"

#include <etmscope/reader.h>

void assert_succeeds(struct etmscope_error *error);

/** @error, which it frees, must have @code and a message that contains @part. */
void assert_fails(struct etmscope_error *error, enum etmscope_failure code, const char *part);

/** For a range of A64 code. */
void assert_range(const struct etmscope_range *range, uint64_t start, uint32_t instructions,
                  enum etmscope_exit exit, bool is_taken);

/** NULL at the end. */
const struct etmscope_event *next_event(struct etmscope_reader *reader);
