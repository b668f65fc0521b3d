// The memory of a machine of which only dumps and program files are known. It has one address
// space, which holds at every exception level, for every thread and at all times.
//
// These are for a machine that `is_flat`. Each covers what earlier calls put at the same addresses.
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct machine;

/** A file that is mapped into our own memory. */
struct dump_file {
    void *bytes;
    size_t size;
};

typedef VEC(struct dump_file) dump_file_list;

/** Where some bytes of a dump lay. */
struct dump_part {
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;
};

/**
 * Puts up to @length raw bytes of the file at @path, from @offset on, at @address.
 * @part gets as much as the file has, which is valid as long as the machine.
 */
MUST_CHECK struct error *flat_memory_add_dump(struct machine *machine, const char *path,
                                              uint64_t address, uint64_t offset, uint64_t length,
                                              struct dump_part *part);

/**
 * Takes FILE or FILE@ADDRESS. An ELF file goes where it was linked, or is shifted so that its
 * lowest segment lies at ADDRESS. Any other file is raw bytes, and needs an address.
 */
MUST_CHECK struct error *flat_memory_add_image(struct machine *machine, const char *placement);

void dump_files_free(dump_file_list *files);
