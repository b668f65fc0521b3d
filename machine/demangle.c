#include "machine/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares one that clashes with the C library's
#include <libiberty/demangle.h>

bool demangle_is_built_in(void)
{
    return true;
}

char *demangle(const char *name)
{
    if (!name_is_mangled(name))
        return NULL;
    size_t length = strcspn(name, "@");
    char *stem = strndup(name, length);
    char *plain = stem ? cplus_demangle(stem, DMGL_AUTO) : NULL;
    char *whole = NULL;
    if (plain && asprintf(&whole, "%s%s", plain, name + length) < 0)
        whole = NULL;
    free(plain);
    free(stem);
    return whole;
}
