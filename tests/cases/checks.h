// The expectations of a case file (test-data/README.md). Each check fails the running test if the
// case is not met, and returns false if the case has no statement for it.
#pragma once

#include "decoder/decoder.h"
#include "test-data/generator/trace_case.h"

/** `run` statements, through the program. */
bool check_runs(struct trace_case *built, enum engine_kind engine);

/** `expect` and `facts` statements, through the library. */
bool check_events(struct trace_case *built, enum engine_kind engine);

/** `records` statements, through the perf.data reader. */
bool check_records(struct trace_case *built);
