// Unpacks xz data, through liblzma.
#pragma once

#include "base/error.h"
#include "base/vec.h"

/** Appends the contents of @packed to @out. @name says what it is, for messages. */
MUST_CHECK struct error *xz_unpack(const char *name, const void *packed, size_t size,
                                   byte_vec *out);
