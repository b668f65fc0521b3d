// One copy of each string, so that equal names are equal pointers. A zeroed set is empty.
#pragma once

#include "base/arena.h"
#include "base/table.h"

struct names {
    struct arena storage;
    struct table by_hash;
};

/** The set's copy of @text, or NULL if there is no memory. It lives as long as the set. */
const char *names_intern(struct names *names, const char *text);

void names_free(struct names *names);
