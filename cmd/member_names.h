// The library knows an archive's members by the temporary paths that they were unpacked to. These
// mean nothing to a user, so messages call them ARCHIVE:member.
//
// The names last as long as the program, because an error can outlive the session that unpacked.
#pragma once

#include "base/error.h"

/** From now on, @folder is where the archive called @name is unpacked. */
MUST_CHECK struct error *member_names_add(const char *folder, const char *name);

/** Replaces each such path in @text, which it may move. */
void member_names_apply(char **text);
