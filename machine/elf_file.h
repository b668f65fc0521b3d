// One ELF file, mapped into memory through libelf.
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "machine/symbols.h"

#include <gelf.h>

/** Bytes of an image that lie together. */
struct segment {
    uint64_t offset; // the image's: see image.h
    uint64_t size;
    const uint8_t *bytes;
    uint64_t link_address; // of the first byte, as the file's symbols and DWARF have it
};

typedef VEC(struct segment) segment_list;

struct elf_file {
    char *path;
    Elf *elf;
    const uint8_t *bytes;
    size_t size;
    uint16_t type;    // ET_EXEC and so on
    uint16_t machine; // EM_AARCH64 and so on
    struct build_id build_id;
};

/** Sets @out to NULL, with no error, if nothing is at @path. */
MUST_CHECK struct error *elf_file_open(const char *path, struct elf_file **out);

void elf_file_free(struct elf_file *file);
DEFINE_AUTO(elf_file_free, elf_file)

/** False for a file of debug information only, and for one that is cut off inside its code. */
bool elf_file_has_code(const struct elf_file *file);

/** Appends the loaded segments, with their offsets in the file. False if there is no memory. */
MUST_CHECK bool elf_file_add_segments(const struct elf_file *file, segment_list *segments);

/** Appends the symbols of code that lies in @segments. False if there is no memory. */
MUST_CHECK bool elf_file_add_symbols(const struct elf_file *file, const segment_list *segments,
                                     symbol_table *symbols);

/** The value of the symbol called @name, of any kind. False if there is none. */
bool elf_file_find_symbol(const struct elf_file *file, const char *name, uint64_t *value);
