// What a decoder should find in a simulated capture, counted from qemu's log alone.
#pragma once

#include "test-data/generator/simulator/board.h"

/** Writes the JSON file @path, whose keys test-data/demo/README.md lists. */
MUST_CHECK struct error *expected_write(const struct workload *workload, const char *path);
