// Expands a zstd stream, which may come in parts and need not end, onto the end of a spool.
#pragma once

#include "auxtrace/source.h"
#include "base/cursor.h"

struct decompressor;

/** @name, for messages, must outlive it. Fails in a build without libzstd. */
MUST_CHECK struct error *decompressor_new(const char *name, struct decompressor **out);

/** Begins another stream. The limit on expansion counts all of them together. */
void decompressor_restart(struct decompressor *decompressor);

/** Fails beyond expansion_limit(). Damage is no error: it ends the stream. */
MUST_CHECK struct error *decompressor_feed(struct decompressor *decompressor, struct cursor input,
                                           struct source *spool, bool *is_damaged);

void decompressor_free(struct decompressor *decompressor);
