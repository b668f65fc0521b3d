// The binaries of a capture, and the one that --binary means. Images with one build ID are one
// binary, whatever their names: a library may be mapped from a host's path and a container's.
#pragma once

#include "analysis/counts.h"

struct binary {
    struct image *image;        // the one to name it by
    VEC(struct image *) images; // all of them, that one too
    uint64_t instructions;
};

/** A zeroed one is empty. */
struct binaries {
    VEC(struct binary) all; // every one that was mapped; the most instructions first
    size_t ran_count;       // how many of them have any
};

/** Call it after decoding. */
MUST_CHECK struct error *binaries_gather(struct binaries *binaries, const struct image_set *images,
                                         const struct counts *counts);

/**
 * @wanted is a recorded path or its last part, a build ID or at least its first 8 digits, or a
 * file on this machine. It may name a binary that has no instructions. NULL means the only one
 * that ran; if none did, @chosen is NULL too. The error lists the candidates.
 */
MUST_CHECK struct error *binaries_choose(const struct binaries *binaries, const char *wanted,
                                         const struct binary **chosen);

void binaries_free(struct binaries *binaries);

/** @image may be NULL. */
static inline bool binary_has_image(const struct binary *binary, const struct image *image)
{
    VEC_FOR (own, &binary->images) {
        if (*own == image)
            return true;
    }
    return false;
}
