// Input bytes that can be read at any offset, by any thread, without being held in memory.
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct source {
    char *name; // for messages
    int fd;
    uint64_t size;
};

/** Says from the first bytes of a pipe whether the rest is worth keeping. */
typedef bool source_check_fn(const uint8_t *bytes, size_t size);

/**
 * Opens @path, or standard input for "-". A pipe is first copied to an unlinked file in
 * @temp_dir; the copy stops early if @check, which may be NULL, says no.
 */
MUST_CHECK struct error *source_open(const char *path, const char *temp_dir, source_check_fn *check,
                                     struct source **out);

/** An empty unlinked file in @temp_dir, to be filled with source_append(). */
MUST_CHECK struct error *source_create_spool(const char *name, const char *temp_dir,
                                             struct source **out);
MUST_CHECK struct error *source_append(struct source *source, const void *bytes, size_t size);

/** Reads exactly @size bytes. */
MUST_CHECK struct error *source_read(const struct source *source, uint64_t offset, void *bytes,
                                     size_t size);

void source_free(struct source *source);
DEFINE_AUTO(source_free, source)

/** The most that @compressed_bytes may expand to, so that a small file cannot fill a disk. */
uint64_t expansion_limit(uint64_t compressed_bytes);
MUST_CHECK struct error *error_expands_too_far(const char *name);

/** Some bytes of a source. */
struct extent {
    const struct source *source;
    uint64_t offset;
    uint64_t size;
};

static inline uint64_t extent_end(const struct extent *extent)
{
    return extent->offset + extent->size;
}

/** Replaces the contents of @bytes with those of @extent. */
MUST_CHECK struct error *extent_load(const struct extent *extent, byte_vec *bytes);

/** A buffer that slides over an extent, for many small reads. */
struct window {
    struct extent extent;
    size_t read_ahead;
    uint64_t buffer_offset;
    byte_vec buffer;
};

/** Points at @size bytes at @offset, which lie in the extent. Valid until the next call. */
MUST_CHECK struct error *window_view(struct window *window, uint64_t offset, size_t size,
                                     const uint8_t **bytes);

void window_free(struct window *window);
