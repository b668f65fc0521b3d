#include "machine/debug_files.h"

#include "machine/debuginfod.h"
#include "machine/elf_symbols.h"
#include "machine/packed.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

struct wanted_debug_file {
    const struct elf_file *stripped;
    const char *link_name; // from .gnu_debuglink, or NULL
    GElf_Word link_crc;
};

bool elf_file_has_dwarf(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_file_section(file, ".debug_info", &header) ||
           elf_file_section(file, ".zdebug_info", &header);
}

static bool is_its_debug_file(struct search *search, const struct elf_file *file)
{
    const struct wanted_debug_file *wanted = search->wanted;
    bool adds_symbols = elf_file_has_symtab(file) && !elf_file_has_symtab(wanted->stripped);
    if (!elf_file_has_dwarf(file) && !adds_symbols)
        return false;
    if (wanted->stripped->build_id.size)
        return build_id_equal(&wanted->stripped->build_id, &file->build_id);
    return crc32_z(0, file->bytes, file->size) == wanted->link_crc;
}

/** The places that gdb knows: beside the file as it was found, and then as it was recorded. */
static void try_debug_link(struct search *search, const char *symfs, const char *name)
{
    const struct wanted_debug_file *wanted = search->wanted;
    const char *found = wanted->stripped->path;
    const char *link = wanted->link_name;
    search_try(search, "%.*s%s", path_folder_length(found), found, link);
    search_try(search, "%.*s.debug/%s", path_folder_length(found), found, link);
    if (name[0] != '/')
        return;
    search_try_below(search, symfs, "%.*s%s", path_folder_length(name), name, link);
    search_try_below(search, symfs, "%.*s.debug/%s", path_folder_length(name), name, link);
    search_try_below(search, symfs, SYSTEM_DEBUG_FOLDER "%.*s%s", path_folder_length(name), name,
                     link);
}

static void try_symdirs(struct search *search, struct finder *finder)
{
    const struct wanted_debug_file *wanted = search->wanted;
    const struct build_id *id = &wanted->stripped->build_id;
    VEC_FOR (entry, finder_symdirs(finder)) {
        if (id->size ? build_id_equal(&entry->build_id, id)
                     : wanted->link_name && !strcmp(path_base_name(entry->path), wanted->link_name))
            search_try(search, "%s", entry->path);
    }
}

struct elf_file *debug_file_find(struct finder *finder, const struct elf_file *file,
                                 const char *name)
{
    const struct search_paths *paths = &finder->paths;
    struct wanted_debug_file wanted = {.stripped = file};
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &wanted.link_crc);
    wanted.link_name = link ? path_base_name(link) : NULL;

    struct search search = {.accepts = is_its_debug_file, .wanted = &wanted, .verifies = true};
    try_symdirs(&search, finder);
    if (paths->buildid_dir)
        search_try_build_id(&search, paths->buildid_dir, "", &file->build_id, "/debug");
    search_try_build_id(&search, paths->symfs, SYSTEM_DEBUG_FOLDER, &file->build_id, ".debug");
    if (wanted.link_name)
        try_debug_link(&search, paths->symfs, name);
    if (paths->uses_debuginfod)
        debuginfod_try(&search, DOWNLOAD_DEBUG_FILE, &file->build_id);
    search_free(&search);
    return search.file;
}

struct error *debug_file_unpack_mini(const struct elf_file *file, struct elf_file **out)
{
    *out = NULL;
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".gnu_debugdata", &header);
    const uint8_t *packed = section ? elf_file_section_bytes(file, &header) : NULL;
    if (!packed)
        return NULL;
    char *name = NULL;
    TRY_ALLOC(asprintf(&name, "the .gnu_debugdata of %s", file->path) >= 0);
    byte_vec bytes = {0};
    struct error *error = xz_unpack(name, packed, (size_t)header.sh_size, &bytes);
    if (!error)
        error = elf_file_from_bytes(name, &bytes, out);
    VEC_FREE(&bytes);
    free(name);
    return error;
}
