// GNU build IDs, as ELF notes and perf.data hold them.
#pragma once

#include "base/common.h"

enum {
    BUILD_ID_MAX_BYTES = 20,
    BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX_BYTES + 1
};

struct build_id {
    uint8_t bytes[BUILD_ID_MAX_BYTES]; // zero beyond `size`
    uint8_t size;                      // 0: there is none
};

/** Keeps the first 20 bytes of a longer ID, as perf does. All zeros is no ID. */
struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size);

/** Ignores trailing zeros, with which older recorders pad a short ID. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/** Writes lower-case hex into @text and returns it. */
const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
