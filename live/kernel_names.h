// The running kernel's function names. /proc/kallsyms is read at the first question, if one comes.
#pragma once

#include "base/packer.h"
#include "machine/kallsyms.h"

/** A zeroed one has read nothing yet. */
struct kernel_names {
    struct kallsyms kallsyms;
    bool has_read;
};

/** A function_namer_fn, whose context is a struct kernel_names. */
const char *kernel_names_find(void *context, uint64_t address, uint64_t *start);

/**
 * Appends a line of kallsyms for the function at @address, if there is one. A second line, of a
 * type that is no code, marks where it ends.
 */
void kernel_names_pack(struct kernel_names *names, uint64_t address, struct packer *lines);

void kernel_names_free(struct kernel_names *names);
