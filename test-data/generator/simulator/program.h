// The simulated program: a static, non-PIE AArch64 ELF file, whose bytes say what each logged
// instruction was.
#pragma once

#include "base/build_id.h"
#include "base/error.h"

struct program {
    const char *path; // on the simulated machine
    struct build_id build_id;
    uint64_t code_start, code_size, code_offset; // of the executable segment

    int file;
    struct Elf *elf;
    struct Dwarf *dwarf;
    const uint8_t *code;
};

/** Opens @path within @symfs, and borrows @path. */
MUST_CHECK struct error *program_open(const char *symfs, const char *path, struct program **out);

void program_free(struct program *program);
DEFINE_AUTO(program_free, program)

/** False if @address is not in the executable segment. */
bool program_instruction(const struct program *program, uint64_t address, uint32_t *instruction);

/** The string literal at @address, or "". */
const char *program_string(const struct program *program, uint64_t address);

/** Tells the program's own code from the C library's, which has no debug information. */
bool program_has_source_for(const struct program *program, uint64_t address);
