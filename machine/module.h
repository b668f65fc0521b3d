// A kernel module's code, as the kernel laid it out and linked it, and its symbols.
//
// In a .ko file a branch to another section or to the kernel still points at itself. Each is
// relocated. One whose target is not known, or lies beyond its reach and so behind a PLT entry,
// is aimed at the image's `unknown_target`, where there is no code.
#pragma once

#include "machine/image.h"

/** With the code from a .ko file come its symbols. */
void module_read_code(struct image *image);

/** Adds the module's symbols from kallsyms. False if there is no memory. */
MUST_CHECK bool module_add_listed_symbols(struct image *image);
