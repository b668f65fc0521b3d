// What was stripped from a binary: its separate debug file, and the symbols in .gnu_debugdata.
#pragma once

#include "machine/finder.h"

bool elf_file_has_dwarf(const struct elf_file *file);

/** The debug file of @file, which was recorded as @name, or NULL. The caller owns it. */
struct elf_file *debug_file_find(struct finder *finder, const struct elf_file *file,
                                 const char *name);

/** Unpacks the file of symbols in .gnu_debugdata. Sets @out to NULL if there is none. */
MUST_CHECK struct error *debug_file_unpack_mini(const struct elf_file *file, struct elf_file **out);
