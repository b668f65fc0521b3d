// Reads a stream in parts that can be decoded apart: a slice, from its first sync point to a little
// beyond the next slice's.
#pragma once

#include "auxtrace/streams.h"
#include "decoder/decoder.h"

/** How many parts @stream has. Some may turn out to be empty. */
size_t slices_count(const struct stream *stream);

/** Points @input into @buffer. A slice with no sync point of its own gives no bytes. */
MUST_CHECK struct error *slices_read(const struct stream *stream, size_t index, byte_vec *buffer,
                                     struct decoder_input *input);
