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
    byte_vec own_bytes; // of one that is not on disk
};

/** Sets @out to NULL, with no error, if nothing is at @path. */
MUST_CHECK struct error *elf_file_open(const char *path, struct elf_file **out);

/** The same for a file that may be compressed, as kernel modules often are. */
MUST_CHECK struct error *elf_file_open_compressed(const char *path, struct elf_file **out);

/** Takes over @bytes. @name stands in for a path. */
MUST_CHECK struct error *elf_file_from_bytes(const char *name, byte_vec *bytes,
                                             struct elf_file **out);

void elf_file_free(struct elf_file *file);
DEFINE_AUTO(elf_file_free, elf_file)

static inline bool elf_file_is_arm(const struct elf_file *file)
{
    return file->machine == EM_AARCH64 || file->machine == EM_ARM;
}

/** The section called @name, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/** Never NULL. */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);

/** NULL unless the file holds all of the section's bytes. */
const uint8_t *elf_file_section_bytes(const struct elf_file *file, const GElf_Shdr *header);

/** False for a file of debug information only, and for one that is cut off inside its code. */
bool elf_file_has_code(const struct elf_file *file);

/** Appends the loaded segments, with their offsets in the file. False if there is no memory. */
MUST_CHECK bool elf_file_add_segments(const struct elf_file *file, segment_list *segments);

/** The offset of the byte that is linked at @link_address. False if no segment has it. */
bool segments_offset_of(const segment_list *segments, uint64_t link_address, uint64_t *offset);
