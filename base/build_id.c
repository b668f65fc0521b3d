#include "base/build_id.h"

#include <string.h>

struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size)
{
    static const struct build_id none;
    struct build_id id = {.size = (uint8_t)min_u64(size, BUILD_ID_MAX_BYTES)};
    if (!bytes)
        return none;
    memcpy(id.bytes, bytes, id.size);
    return build_id_equal(&id, &none) ? none : id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
    static const char digits[] = "0123456789abcdef";
    char *at = text;
    for (size_t i = 0; i < id->size; i++) {
        *at++ = digits[id->bytes[i] >> 4];
        *at++ = digits[id->bytes[i] & 0xf];
    }
    *at = '\0';
    return text;
}
