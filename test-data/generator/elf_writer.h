// Writes a small AArch64 ELF file: one executable segment, a symbol table and a build ID.
#pragma once

#include "base/build_id.h"
#include "base/error.h"

enum {
    ELF_PAGE_SIZE = 0x1000,
    ELF_TEXT_OFFSET = ELF_PAGE_SIZE, // where the code lies in the file
};

struct elf_symbol {
    const char *name;
    uint64_t offset; // into the code
    uint64_t size;   // 0 makes a plain label; anything else, a function
};

struct elf_contents {
    bool is_shared;   // a library or PIE
    bool is_aarch32;  // marks the code as 32-bit; the file keeps its 64-bit layout
    uint64_t address; // at which the code is linked; a multiple of the page size
    const uint8_t *code;
    size_t code_size;
    const struct elf_symbol *symbols;
    size_t symbol_count;
    struct build_id build_id;
};

MUST_CHECK struct error *elf_write(const char *path, const struct elf_contents *contents);
