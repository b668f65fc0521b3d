// Folded stacks, for flame-graph tools: "thread;caller;callee INSTRUCTIONS" on each line.
#pragma once

#include "analysis/stacks/call_tree.h"
#include "base/output.h"

/**
 * A stack deeper than @max_frames keeps that many of its outermost frames, and "[deeper]" for the
 * rest; otherwise recursion would make the file grow as the square of its depth.
 */
MUST_CHECK struct error *folded_write(const struct call_trees *trees, size_t max_frames,
                                      struct output *output);
