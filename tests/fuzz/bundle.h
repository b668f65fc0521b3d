// A fuzzer's input: several files in one, each after a line "@@@ NAME". A capture, its binaries and
// its side files so travel together, and a kept input needs nothing beside it.
#pragma once

#include "base/cursor.h"

enum {
    BUNDLE_MAX_MEMBERS = 32,
    BUNDLE_MAX_NAME = 128,
};

struct bundle_member {
    char name[BUNDLE_MAX_NAME]; // a path that stays below the current folder
    struct cursor bytes;
};

struct bundle {
    struct bundle_member members[BUNDLE_MAX_MEMBERS];
    size_t count;
};

/** Borrows @bytes. Members with unsafe names, and those beyond the most, are left out. */
void bundle_parse(struct bundle *bundle, const uint8_t *bytes, size_t size);

/** The bytes of the member @name; none if there is no such member. */
struct cursor bundle_find(const struct bundle *bundle, const char *name);

/** Write and remove the members, with their folders, in the current folder. */
void bundle_write(const struct bundle *bundle);
void bundle_remove(const struct bundle *bundle);
