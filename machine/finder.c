#include "machine/finder.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/** One search, which keeps what it has to say in case it fails. */
struct search {
    struct finder *finder;
    const struct image_identity *wanted;
    struct finding *finding;
    FILE *places;   // where nothing was
    FILE *refusals; // what was found, and why it will not do
    bool is_out_of_memory;
};

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/** A recorded path never has "..", so one that does is only a way out of the folder. */
static bool path_climbs(const char *path)
{
    for (const char *at = path; (at = strstr(at, "..")); at += 2) {
        if ((at == path || at[-1] == '/') && (at[2] == '/' || at[2] == '\0'))
            return true;
    }
    return false;
}

PRINTF_LIKE(2, 3) static void list_add(FILE *list, const char *format, ...)
{
    if (ftell(list) > 0)
        fputs(", ", list);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(list, format, arguments);
    va_end(arguments);
}

static bool is_acceptable(struct search *search, const struct elf_file *file)
{
    const struct build_id *wanted = &search->wanted->build_id;
    char text[BUILD_ID_TEXT_SIZE];
    if (wanted->size && !build_id_equal(wanted, &file->build_id)) {
        list_add(search->refusals, "%s has %s%s", file->path,
                 file->build_id.size ? "build-id " : "no build-id",
                 build_id_format(&file->build_id, text));
        search->finding->fault = GAP_WRONG_CODE;
    } else if (search->finder->wants_arm && file->machine != EM_AARCH64 &&
               file->machine != EM_ARM) {
        list_add(search->refusals, "%s is not Arm code", file->path);
    } else if (!elf_file_has_code(file)) {
        list_add(search->refusals, "%s lacks its code (it is a debug file, or cut off)",
                 file->path);
    } else {
        return true;
    }
    return false;
}

/** Tries the file at a path, unless one has been found. */
PRINTF_LIKE(2, 3) static void try_path(struct search *search, const char *format, ...)
{
    if (search->finding->file)
        return;
    char *path = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&path, format, arguments);
    va_end(arguments);
    if (length < 0) {
        search->is_out_of_memory = true;
        return;
    }

    AUTO(elf_file_free) struct elf_file *file = NULL;
    AUTO(error_free) struct error *error = elf_file_open(path, &file);
    if (error)
        list_add(search->refusals, "%s", error->message);
    else if (!file)
        list_add(search->places, "%s", path);
    else if (is_acceptable(search, file))
        search->finding->file = TAKE(file);
    free(path);
}

static void try_symdirs(struct search *search)
{
    struct finder *finder = search->finder;
    const struct image_identity *wanted = search->wanted;
    for (size_t i = 0; i < finder->paths.symdir_count; i++) {
        if (!finder->has_read_symdirs)
            error_free(symdir_index_add(&finder->symdirs, finder->paths.symdirs[i]));
        list_add(search->places, "below %s", finder->paths.symdirs[i]);
    }
    finder->has_read_symdirs = true;

    // A namesake is tried too: with no ID it is all there is, and with one its refusal is news.
    VEC_FOR (entry, &finder->symdirs) {
        if (wanted->build_id.size && build_id_equal(&entry->build_id, &wanted->build_id))
            try_path(search, "%s", entry->path);
    }
    VEC_FOR (entry, &finder->symdirs) {
        if (strcmp(path_base_name(entry->path), path_base_name(wanted->name)) == 0 &&
            !(wanted->build_id.size && build_id_equal(&entry->build_id, &wanted->build_id)))
            try_path(search, "%s", entry->path);
    }
}

static int is_not_dotted(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/** A cut-off or piped capture has no IDs, but the archive made for it holds one file by that name.
 */
static void try_buildid_dir_by_name(struct search *search, const char *leaf)
{
    char *folder = NULL;
    if (asprintf(&folder, "%s/%s", search->finder->paths.buildid_dir, search->wanted->name) < 0) {
        search->is_out_of_memory = true;
        return;
    }
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_not_dotted, NULL);
    if (count == 1)
        try_path(search, "%s/%s/%s", folder, entries[0]->d_name, leaf);
    else if (count > 1)
        list_add(search->refusals, "%s holds %d builds", folder, count);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(folder);
}

static void try_buildid_dir(struct search *search)
{
    const struct search_paths *paths = &search->finder->paths;
    const char *leaf = search->wanted->kind == IMAGE_VDSO ? "vdso" : "elf";
    char id[BUILD_ID_TEXT_SIZE];
    build_id_format(&search->wanted->build_id, id);
    if (paths->buildid_dir && search->wanted->build_id.size > 1)
        try_path(search, "%s/.build-id/%.2s/%s/%s", paths->buildid_dir, id, id + 2, leaf);
    else if (paths->buildid_dir && !paths->buildid_dir_is_default &&
             !path_climbs(search->wanted->name))
        try_buildid_dir_by_name(search, leaf);
}

static void try_recorded_path(struct search *search)
{
    const char *symfs = search->finder->paths.symfs;
    const char *name = search->wanted->name;
    if (path_climbs(name))
        list_add(search->refusals, "a path with \"..\" is not followed");
    else if (symfs && search->wanted->kind == IMAGE_KERNEL && search->wanted->build_id.size)
        try_path(search, "%s/vmlinux", symfs);
    else if (symfs && search->wanted->kind != IMAGE_KERNEL)
        try_path(search, "%s%s%s", symfs, name[0] == '/' ? "" : "/", name);
    else if (name[0] == '/')
        try_path(search, "%s", name);
}

/** perf takes --vmlinux as a path inside --symfs; people mostly mean a plain path. */
static void try_vmlinux(struct search *search)
{
    const struct search_paths *paths = &search->finder->paths;
    try_path(search, "%s", paths->vmlinux);
    if (paths->symfs)
        try_path(search, "%s/%s", paths->symfs, paths->vmlinux);
}

static void try_everywhere(struct search *search)
{
    if (search->wanted->kind == IMAGE_KERNEL && search->finder->paths.vmlinux) {
        try_vmlinux(search);
        return;
    }
    // Without an ID, the path under --symfs is better evidence than a name.
    if (!search->wanted->build_id.size && search->finder->paths.symfs)
        try_recorded_path(search);
    try_symdirs(search);
    try_buildid_dir(search);
    if (search->wanted->build_id.size || !search->finder->paths.symfs)
        try_recorded_path(search);
}

static const char *remedy_for(enum image_kind kind)
{
    if (kind == IMAGE_KERNEL)
        return "Give --vmlinux the image of the kernel that ran";
    if (kind == IMAGE_VDSO)
        return "Record with --no-buildid-mmap if perf has it, run `perf archive` on the traced "
               "machine, and unpack the result into --buildid-dir";
    return "Run `perf archive` on the traced machine and unpack the result into --buildid-dir, or "
           "give a copy of the file with --symfs or --symdir";
}

static bool describe_problem(const struct search *search, const char *places, const char *refusals)
{
    const struct image_identity *wanted = search->wanted;
    char id[BUILD_ID_TEXT_SIZE];
    return asprintf(&search->finding->problem, "%s (%s%s): %s%s%s%s%s. %s", wanted->name,
                    wanted->build_id.size ? "build-id " : "no build-id was recorded",
                    build_id_format(&wanted->build_id, id),
                    search->finding->fault == GAP_WRONG_CODE ? "wrong binary, not used"
                                                             : "not found",
                    *refusals ? ": " : "", refusals, *places ? "; sought at " : "", places,
                    remedy_for(wanted->kind)) >= 0;
}

struct error *finder_find(struct finder *finder, const struct image_identity *wanted,
                          struct finding *finding)
{
    *finding = (struct finding){.fault = GAP_MISSING_CODE};
    char *places = NULL;
    char *refusals = NULL;
    size_t places_size;
    size_t refusals_size;
    struct search search = {
        .finder = finder,
        .wanted = wanted,
        .finding = finding,
        .places = open_memstream(&places, &places_size),
        .refusals = open_memstream(&refusals, &refusals_size),
    };
    if (search.places && search.refusals)
        try_everywhere(&search);
    bool is_sound = search.places && fclose(search.places) == 0;
    is_sound &= search.refusals && fclose(search.refusals) == 0;
    if (!finding->file && !(is_sound && describe_problem(&search, places, refusals))) {
        finding->problem = NULL;
        search.is_out_of_memory = true;
    }
    free(places);
    free(refusals);
    TRY_ALLOC(finding->file || !search.is_out_of_memory);
    return NULL;
}

void finder_free(struct finder *finder)
{
    symdir_index_free(&finder->symdirs);
}
