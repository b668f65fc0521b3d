// The symbols and relocations of an ELF file.
#pragma once

#include "machine/elf_file.h"

/** False if it is stripped, and has dynamic symbols at most. */
bool elf_file_has_symtab(const struct elf_file *file);

/** Appends the symbols of code that lies in @segments. False if there is no memory. */
MUST_CHECK bool elf_file_add_symbols(const struct elf_file *file, const segment_list *segments,
                                     symbol_table *symbols);

/** The value of the symbol called @name, of any kind. False if there is none. */
bool elf_file_find_symbol(const struct elf_file *file, const char *name, uint64_t *value);

/** Reads the full symbol table, or else the dynamic one. */
struct symbol_reader {
    const struct elf_file *file;
    Elf_Data *data;
    size_t names_section;
    int next;
};

struct symbol_reader symbol_reader_for(const struct elf_file *file);

/** The next symbol of code, with its `start` and `end` as linked. False at the end. */
bool symbol_reader_next_code(struct symbol_reader *reader, struct symbol *symbol, size_t *section);

/** The name of the next indirect function, whose resolver lies at @value. NULL at the end. */
const char *symbol_reader_next_ifunc(struct symbol_reader *reader, uint64_t *value);

struct relocation {
    uint64_t offset;
    uint32_t type;
    int64_t addend; // 0 in a REL section, whose addends are in the code
    GElf_Sym symbol;
    const char *name; // of the symbol; may be empty
};

struct relocation_reader {
    struct symbol_reader symbols;
    Elf_Data *data;
    bool has_addends;
    int next;
};

/** It reads nothing unless @section, which may be NULL, is a REL or RELA section. */
struct relocation_reader relocation_reader_for(const struct elf_file *file, Elf_Scn *section);
bool relocation_reader_next(struct relocation_reader *reader, struct relocation *relocation);
