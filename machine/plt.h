// Names the stubs of a procedure linkage table, as NAME@plt.
//
// Their size and order vary with the linker and its options, so each stub is read to find the GOT
// slot that it jumps through, and is named after that slot's relocation, or for an indirect
// function after the symbol of its resolver.
#pragma once

#include "base/arena.h"
#include "machine/elf_file.h"

/** The names go into @storage. False if there is no memory. */
MUST_CHECK bool plt_add_symbols(const struct elf_file *file, const segment_list *segments,
                                struct arena *storage, symbol_table *symbols);
