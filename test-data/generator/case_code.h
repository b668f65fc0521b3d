// A case's `code` statements: assembled binaries, and the labels by which the rest of the case
// names run-time addresses. Failures are kept in the case's text.
#pragma once

#include "base/packer.h"
#include "test-data/generator/case_text.h"
#include "test-data/generator/elf_writer.h"

enum case_isa {
    CASE_A64,
    CASE_A32,
    CASE_T32,
};

struct case_binary {
    const char *name;
    const char *path; // on the traced machine
    uint64_t address; // at run time
    uint64_t map_size;
    uint64_t slide;           // of the kernel, from where it is linked
    uint64_t text_at;         // in a module's memory
    struct build_id build_id; // as recorded
    bool is_shared;
    bool is_kernel;
    bool is_module;
    bool is_aarch32;
    bool is_missing; // from the symfs
    bool is_stale;   // the file in the symfs has another build ID

    struct statement *source;
    struct packer code;
    VEC(struct elf_symbol) symbols;
};

struct case_label {
    const char *name;
    uint64_t address;
    enum case_isa isa;
};

struct case_code {
    struct case_text *text;
    VEC(struct case_binary) binaries;
    VEC(struct case_label) labels;
};

/** Fills a zeroed @code, which borrows @text. */
void case_code_assemble(struct case_code *code, struct case_text *text);
void case_code_free(struct case_code *code);

/** Writes the binaries into the folder @symfs. */
void case_code_write(const struct case_code *code, const char *symfs);

/** NULL, and a failure at @line, if no binary has @name. */
const struct case_binary *case_code_binary(const struct case_code *code, unsigned line,
                                           const char *name);

uint64_t case_binary_link_address(const struct case_binary *binary);

/** NULL if the case has no kernel. */
const struct case_binary *case_code_kernel(const struct case_code *code);

/** The value of a number, or of a label with an optional offset in bytes, such as `main+8`. */
uint64_t case_code_address(const struct case_code *code, unsigned line, const char *expression);

/** The closest label at or a little below @address, or NULL. */
const struct case_label *case_code_label_near(const struct case_code *code, uint64_t address);

/** The instruction set of the label near @address; A64 if there is none. */
enum case_isa case_code_isa_at(const struct case_code *code, uint64_t address);
