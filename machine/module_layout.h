// Where the kernel put each code section of a module, which a .ko file does not say.
//
// The evidence, best first: what simpleperf recorded of .text; kallsyms; and the kernel's rule of
// laying sections out in order, as far as that does not depend on the size of a PLT.
#pragma once

#include "machine/image.h"

struct module_section {
    GElf_Shdr header;
    bool is_placed;
    uint64_t offset; // from the start of the module's memory
    uint8_t *code;   // a copy that can be relocated, once there is one
};

/** One entry for each section of the file, by index. */
typedef VEC(struct module_section) module_layout;

/** For a module whose file has been found. False if there is no memory. */
MUST_CHECK bool module_layout_find(struct image *image, module_layout *layout);

/** The offset of the symbol of section @index that has @value. False if that is not placed. */
bool module_layout_offset_of(const module_layout *layout, size_t index, uint64_t value,
                             uint64_t *offset);

/** Whether kallsyms' @entry is a function of this module, at this address. */
bool module_has_kallsym(const struct image *image, const struct kallsym *entry);
