// The `simpleperf` statement: what that recorder saves about a case's binaries.
#pragma once

#include "test-data/generator/capture_builder.h"
#include "test-data/generator/case_code.h"

/** Its feature section of files, with each one's symbols and the place of its code. */
void case_simpleperf_write_files(const struct case_code *code, struct capture_builder *builder);

/** Its record of /proc/kallsyms, with the symbols of the kernel and of modules. */
void case_simpleperf_write_kallsyms(const struct case_code *code, struct capture_builder *builder);
