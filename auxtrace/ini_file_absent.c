#include "auxtrace/ini_file.h"

struct error *ini_file_read(struct ini_file *file, const struct source *source,
                            struct arena *storage)
{
    (void)file;
    (void)storage;
    return error_new(ERROR_UNSUPPORTED,
                     "%s: snapshot directories were left out of this etmscope; build it with "
                     "libinih, or name the buffer and its code with --raw and --image",
                     source->name);
}
