// Unpacks a compressed file in memory, within a limit: gzip, xz or zstd, as kernel modules come.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define UNPACKED_MAX_BYTES (256 * MIB)
#define UNPACK_STEP_BYTES (64 * KIB)

/** Appends the contents of @packed to @out. @name says what it is, for messages. */
typedef struct error *unpacker_fn(const char *name, const void *packed, size_t size, byte_vec *out);

/** The one for data that begins so, or NULL. */
unpacker_fn *unpacker_for(const void *packed, size_t size);

/** These two need libraries that a build may leave out. */
MUST_CHECK unpacker_fn xz_unpack;
MUST_CHECK unpacker_fn zstd_unpack;

/** For unpackers: makes room for UNPACK_STEP_BYTES more in @out, if the limit allows. */
MUST_CHECK struct error *unpacker_make_room(const char *name, byte_vec *out);
