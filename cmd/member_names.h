// The library knows an archive's members by the temporary paths that they were unpacked to. These
// mean nothing to a user, so messages call them ARCHIVE:member.
//
// The names last as long as the program, because an error can outlive the session that unpacked.
#pragma once

#include "base/error.h"
#include "base/notes.h"

/** From now on, what lies in @folder is a member of the archive called @name. */
MUST_CHECK struct error *member_names_add(const char *folder, const char *name);

/** A copy of @text with each such path replaced, for the caller to free. NULL if no memory. */
char *member_names_apply(const char *text);

void member_names_apply_to_all(note_list *notes);
