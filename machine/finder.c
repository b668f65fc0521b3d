#include "machine/finder.h"

#include "machine/debuginfod.h"
#include "machine/root_path.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

struct wanted_file {
    struct finder *finder;
    const struct search_paths *paths;
    const struct image_identity *image;
    const struct build_id *id;
};

static bool is_acceptable(struct search *search, const struct elf_file *file)
{
    const struct wanted_file *wanted = search->wanted;
    char text[BUILD_ID_TEXT_SIZE];
    if (wanted->id->size && !build_id_equal(wanted->id, &file->build_id)) {
        search_refuse(search, "%s has %s%s", file->path,
                      file->build_id.size ? "build-id " : "no build-id",
                      build_id_format(&file->build_id, text));
        search->has_met_other_build = true;
    } else if (wanted->finder->wants_arm && !elf_file_is_arm(file)) {
        search_refuse(search, "%s is not Arm code", file->path);
    } else if (!elf_file_has_code(file)) {
        search_refuse(search, "%s lacks its code (it is a debug file, or cut off)", file->path);
    } else {
        return true;
    }
    return false;
}

const symdir_index *finder_symdirs(struct finder *finder)
{
    for (size_t i = 0; !finder->has_read_symdirs && i < finder->paths.symdir_count; i++)
        error_free(symdir_index_add(&finder->symdirs, finder->paths.symdirs[i]));
    finder->has_read_symdirs = true;
    return &finder->symdirs;
}

/** The name of a module, without its folder, brackets or ".ko". */
static const char *module_stem(const char *name, size_t *length)
{
    const char *stem = name[0] == '[' ? name + 1 : path_base_name(name);
    const char *suffix = strstr(stem, ".ko");
    *length = suffix ? (size_t)(suffix - stem) : strcspn(stem, "]");
    return stem;
}

bool module_names_equal(const char *a, const char *b)
{
    size_t length = 0;
    size_t other_length = 0;
    a = module_stem(a, &length);
    b = module_stem(b, &other_length);
    for (size_t i = 0; length == other_length && i < length; i++) {
        if (a[i] != b[i] && !(strchr("-_", a[i]) && strchr("-_", b[i])))
            return false;
    }
    return length == other_length;
}

static bool is_namesake(const struct image_identity *image, const char *path)
{
    if (image->kind == IMAGE_MODULE)
        return strstr(path_base_name(path), ".ko") && module_names_equal(image->name, path);
    return strcmp(path_base_name(path), path_base_name(image->name)) == 0;
}

static bool has_wanted_id(const struct wanted_file *wanted, const struct symdir_entry *entry)
{
    return wanted->id->size && build_id_equal(&entry->build_id, wanted->id);
}

static void try_symdirs(struct search *search)
{
    const struct wanted_file *wanted = search->wanted;
    const symdir_index *symdirs = finder_symdirs(wanted->finder);
    for (size_t i = 0; i < wanted->paths->symdir_count; i++)
        search_add_place(search, "the files below %s", wanted->paths->symdirs[i]);

    // A namesake is tried too: with no ID it is all there is, and with one its refusal is news.
    VEC_FOR (entry, symdirs) {
        if (has_wanted_id(wanted, entry))
            search_try(search, "%s", entry->path);
    }
    VEC_FOR (entry, symdirs) {
        if (!has_wanted_id(wanted, entry) && is_namesake(wanted->image, entry->path))
            search_try(search, "%s", entry->path);
    }
}

/** simpleperf and older perf pad an ID of 8 or 16 bytes to 20, but folders and servers do not. */
static struct build_id without_padding(const struct build_id *id)
{
    static const uint8_t zeros[BUILD_ID_MAX_BYTES] = {0};
    struct build_id plain = *id;
    for (uint8_t size = 8; size < plain.size; size += 8) {
        if (memcmp(id->bytes + size, zeros, sizeof(zeros) - size) == 0)
            plain.size = size;
    }
    return plain;
}

static int is_not_dotted(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/** A cut-off or piped capture has no IDs, but its archive holds one file by each name. */
static void try_buildid_dir_by_name(struct search *search, const char *leaf)
{
    const struct wanted_file *wanted = search->wanted;
    char *folder = NULL;
    if (asprintf(&folder, "%s/%s", wanted->paths->buildid_dir, wanted->image->name) < 0) {
        search->is_out_of_memory = true;
        return;
    }
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_not_dotted, NULL);
    if (count == 1)
        search_try(search, "%s/%s%s", folder, entries[0]->d_name, leaf);
    else if (count > 1)
        search_refuse(search, "%s holds %d builds", folder, count);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(folder);
}

static void try_buildid_dir(struct search *search)
{
    const struct wanted_file *wanted = search->wanted;
    const struct search_paths *paths = wanted->paths;
    const char *leaf = wanted->image->kind == IMAGE_VDSO ? "/vdso" : "/elf";
    struct build_id plain = without_padding(wanted->id);
    if (paths->buildid_dir && plain.size != wanted->id->size)
        search_try_build_id(search, paths->buildid_dir, "", &plain, leaf);
    if (paths->buildid_dir && wanted->id->size > 1)
        search_try_build_id(search, paths->buildid_dir, "", wanted->id, leaf);
    else if (paths->buildid_dir && !paths->buildid_dir_is_default &&
             !path_climbs(wanted->image->name))
        try_buildid_dir_by_name(search, leaf);
}

static void try_recorded_path(struct search *search)
{
    const struct wanted_file *wanted = search->wanted;
    const char *symfs = wanted->paths->symfs;
    const char *name = wanted->image->name;
    if (symfs && wanted->image->kind == IMAGE_KERNEL && wanted->id->size)
        search_try_below(search, symfs, "vmlinux");
    else if (symfs ? wanted->image->kind != IMAGE_KERNEL : name[0] == '/')
        search_try_below(search, symfs, "%s", name);
}

/** simpleperf's binary_cache lists its files by build ID, and may hold one by its base name. */
static void try_binary_cache(struct search *search)
{
    const struct wanted_file *wanted = search->wanted;
    struct finder *finder = wanted->finder;
    if (!finder->has_read_cache_list)
        error_free(symdir_index_add_list(&finder->cache_list, wanted->paths->symfs));
    finder->has_read_cache_list = true;
    VEC_FOR (entry, &finder->cache_list) {
        if (has_wanted_id(wanted, entry))
            search_try(search, "%s", entry->path);
    }
    const char *name = wanted->image->name;
    if (path_base_name(name) > name + 1)
        search_try_below(search, wanted->paths->symfs, "%s", path_base_name(name));
}

/** perf takes --vmlinux as a path inside --symfs; people mostly mean a plain path. */
static void try_vmlinux(struct search *search, const char *vmlinux)
{
    const struct wanted_file *wanted = search->wanted;
    search_try(search, "%s", vmlinux);
    if (wanted->paths->symfs)
        search_try_in_root(search, wanted->paths->symfs, vmlinux);
}

bool name_is_jitted(const char *name)
{
    return fnmatch("jitted-*.so", path_base_name(name), 0) == 0;
}

static void try_everywhere(struct search *search)
{
    const struct wanted_file *wanted = search->wanted;
    const struct search_paths *paths = wanted->paths;
    if (wanted->image->kind == IMAGE_KERNEL && paths->vmlinux) {
        try_vmlinux(search, paths->vmlinux);
        return;
    }
    if (wanted->image->kind == IMAGE_GUEST_KERNEL) {
        search_try(search, "%s", paths->guest_vmlinux);
        return;
    }
    // Without an ID, the path under --symfs is better evidence than a name.
    if (!wanted->id->size && paths->symfs)
        try_recorded_path(search);
    try_symdirs(search);
    try_buildid_dir(search);
    if (wanted->id->size || !paths->symfs)
        try_recorded_path(search);
    if (paths->symfs)
        try_binary_cache(search);
    if (paths->capture_path && name_is_jitted(wanted->image->name))
        search_try(search, "%.*s%s", path_folder_length(paths->capture_path), paths->capture_path,
                   path_base_name(wanted->image->name));
    struct build_id plain = without_padding(wanted->id);
    if (wanted->image->kind == IMAGE_KERNEL) // a distribution's debug package has all of vmlinux
        search_try_build_id(search, paths->symfs, SYSTEM_DEBUG_FOLDER, &plain, ".debug");
    if (paths->uses_debuginfod)
        debuginfod_try(search, DOWNLOAD_EXECUTABLE, &plain);
}

const char *finder_or_kcore(const struct finder *finder)
{
    return finder->is_for_simpleperf ? "" : ", or record with --kcore";
}

static const char *remedy_for(const struct finder *finder, enum image_kind kind)
{
    if (kind == IMAGE_KERNEL)
        return "Give --vmlinux the image of the kernel that ran";
    if (kind == IMAGE_GUEST_KERNEL)
        return "Give --guestvmlinux the image of the kernel that the guest ran";
    if (kind == IMAGE_MODULE)
        return "Give a copy of the module with --symfs or --symdir";
    if (finder->is_for_simpleperf)
        return kind == IMAGE_VDSO
                   ? "Give --symdir a folder with the vdso.so of that kernel's build"
                   : "Give --symfs the binary_cache that simpleperf's binary_cache_builder.py "
                     "makes, or give --symdir a folder with a copy of the file";
    if (kind == IMAGE_VDSO)
        return "Record with --no-buildid-mmap if perf has it, run `perf archive` on the traced "
               "machine, and give its tarball to --buildid-dir";
    return "Run `perf archive` on the traced machine and give its tarball to --buildid-dir, or "
           "give a copy of the file with --symfs or --symdir";
}

static const char *outcome_of(const struct search *search)
{
    if (search->has_met_other_build)
        return "wrong binary, not used";
    return search->refusals ? "no usable file" : "not found";
}

/** NULL if there is no memory. */
static char *describe_problem(const struct search *search, const struct image_identity *image)
{
    char id[BUILD_ID_TEXT_SIZE];
    const struct finder *finder = ((const struct wanted_file *)search->wanted)->finder;
    bool is_in_kcore = image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE;
    char *problem = NULL;
    int length =
        asprintf(&problem, "%s (%s%s): %s%s%s%s%s. %s%s", image->name,
                 image->build_id.size ? "build-id " : "no build-id was recorded",
                 build_id_format(&image->build_id, id), outcome_of(search),
                 search->refusals ? ": " : "", search->refusals ? search->refusals : "",
                 search->places ? "; tried " : "", search->places ? search->places : "",
                 remedy_for(finder, image->kind), is_in_kcore ? finder_or_kcore(finder) : "");
    return length < 0 ? NULL : problem;
}

struct error *finder_find(struct finder *finder, const struct image_identity *wanted,
                          struct finding *finding)
{
    struct search search = {
        .accepts = is_acceptable,
        .wanted = &(struct wanted_file){finder, &finder->paths, wanted, &wanted->build_id},
        .verifies = wanted->build_id.size > 0,
        .may_be_compressed = wanted->kind == IMAGE_MODULE,
    };
    try_everywhere(&search);
    *finding = (struct finding){
        .file = search.file,
        .fault = !search.file && search.has_met_other_build ? GAP_WRONG_CODE : GAP_MISSING_CODE,
        .problem = search.file ? NULL : describe_problem(&search, wanted),
    };
    search_free(&search);
    TRY_ALLOC(finding->file || (finding->problem && !search.is_out_of_memory));
    return NULL;
}

static char *path_if_there(const char *folder, int folder_length, const char *name)
{
    char *path = NULL;
    const char *slash =
        folder_length && folder[folder_length - 1] != '/' && *name != '/' ? "/" : "";
    if (path_climbs(name) || asprintf(&path, "%.*s%s%s", folder_length, folder, slash, name) < 0)
        return NULL;
    if (access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static char *path_if_in_root(const char *root, const char *name)
{
    char path[PATH_MAX];
    bool is_there =
        !path_climbs(name) && root_path_resolve(root, name, path) && access(path, R_OK) == 0;
    return is_there ? strdup(path) : NULL;
}

char *finder_find_side_file(const struct finder *finder, const char *name)
{
    const char *symfs = finder->paths.symfs;
    const char *capture = finder->paths.capture_path;
    char *path = symfs ? path_if_in_root(symfs, name) : NULL;
    if (!path && symfs)
        path = path_if_in_root(symfs, path_base_name(name));
    if (!path && capture)
        path = path_if_there(capture, path_folder_length(capture), path_base_name(name));
    return path || symfs ? path : path_if_there("", 0, name);
}

void finder_free(struct finder *finder)
{
    symdir_index_free(&finder->symdirs);
    symdir_index_free(&finder->cache_list);
}
