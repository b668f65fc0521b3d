#include "machine/demangle.h"

bool demangle_is_built_in(void)
{
    return false;
}

char *demangle(const char *name)
{
    (void)name;
    return NULL;
}
