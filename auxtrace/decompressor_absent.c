// Takes the place of decompressor.c in a build without libzstd, where none can be made.
#include "auxtrace/decompressor.h"

struct error *decompressor_new(const char *name, struct decompressor **out)
{
    *out = NULL;
    return error_new(ERROR_UNSUPPORTED,
                     "%s is compressed, and this etmscope was built without libzstd; use a full "
                     "build, or record without -z",
                     name);
}

void decompressor_restart(struct decompressor *decompressor)
{
    (void)decompressor;
}

struct error *decompressor_feed(struct decompressor *decompressor, struct cursor input,
                                struct source *spool, bool *is_damaged)
{
    (void)input;
    *is_damaged = false;
    return decompressor_new(spool->name, &decompressor);
}

void decompressor_free(struct decompressor *decompressor)
{
    (void)decompressor;
}
