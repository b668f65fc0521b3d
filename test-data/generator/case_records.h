// Turns the statements that tell a case's story into perf.data records, in the same order.
#pragma once

#include "test-data/generator/case_code.h"
#include "test-data/generator/case_setup.h"

/** Writes the capture to @path. Failures are kept in the case's text. */
void case_records_write(const struct case_code *code, const struct case_setup *setup,
                        const char *path);
