// One search for an ELF file: tries paths in turn, and keeps what it has to say in case it fails.
// Its caller knows the places, and which file will do.
#pragma once

#include "machine/elf_file.h"

#include <stdio.h>

struct search {
    /** Whether @file will do. If not, it may say why with search_refuse(). */
    bool (*accepts)(struct search *search, const struct elf_file *file);
    const void *wanted; // for `accepts`
    bool verifies;      // `accepts` takes no file but the right one
    bool may_be_compressed;

    struct elf_file *file; // the first that was accepted, which the caller then owns
    char *places;          // where nothing was
    char *refusals;        // what was found, and why it will not do
    bool has_met_other_build;
    bool is_out_of_memory;
};

/** Tries the file at a path, unless one has been found. */
PRINTF_LIKE(2, 3) void search_try(struct search *search, const char *format, ...);

/** The same for @name in a copy of a root folder, whose links are followed within it. */
void search_try_in_root(struct search *search, const char *root, const char *name);

/** The same for @relative below @root, unless it climbs out. @root may be NULL, for "/". */
PRINTF_LIKE(3, 4)
void search_try_below(struct search *search, const char *root, const char *relative, ...);

/** Tries FOLDER/.build-id/xx/rest, followed by @suffix, below @root. */
void search_try_build_id(struct search *search, const char *root, const char *folder,
                         const struct build_id *id, const char *suffix);

PRINTF_LIKE(2, 3) void search_add_place(struct search *search, const char *format, ...);
PRINTF_LIKE(2, 3) void search_refuse(struct search *search, const char *format, ...);

/** Frees the texts, but not the file. */
void search_free(struct search *search);

/** The last part of @path. */
const char *path_base_name(const char *path);

/** The length of what comes before the last part of @path, for "%.*s". */
int path_folder_length(const char *path);

/** Whether @path has a "..". A recorded path never does, so it is only a way out of a folder. */
bool path_climbs(const char *path);
