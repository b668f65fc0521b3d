// One of a fixed list of names, as a user typed it: a format, a field or a sort key.
#pragma once

#include "base/error.h"

/**
 * Finds @value among @names, which end in NULL. The error gives the nearest name, and ends with all
 * of them; bash completion reads that list.
 */
MUST_CHECK struct error *option_choose(const char *option, const char *value,
                                       const char *const *names, unsigned *index);
