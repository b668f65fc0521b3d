#include "machine/packed.h"

struct error *xz_unpack(const char *name, const void *packed, size_t size, byte_vec *out)
{
    (void)packed;
    (void)size;
    (void)out;
    return error_new(ERROR_UNSUPPORTED, "%s is not read, since this build leaves out liblzma",
                     name);
}
