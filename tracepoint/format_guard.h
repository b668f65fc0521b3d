// Keeps from libtraceevent the format texts that could crash its parser. It trusts them as the
// kernel's own, but here they come from a file. The guard knows the grammar that kernels write, and
// parses nothing for itself.
#pragma once

#include "base/common.h"

enum {
    FORMAT_MAX_FIELDS = 256
};

/**
 * How much of @text libtraceevent may be given: all, or the fields without the print format, which
 * it then lists by name, or nothing.
 */
size_t format_guard_safe_length(const char *text);
