// Turns C++ and Rust linkage names into those of the source, through libiberty.
#pragma once

#include "base/common.h"

static inline bool name_is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/** False in a build without the library, where every name stays as it is. */
bool demangle_is_built_in(void);

/**
 * @name as perf shows it: without parameters, and with any "@plt" or version still at its end.
 * The caller frees it. NULL if it is not mangled.
 */
char *demangle(const char *name);
