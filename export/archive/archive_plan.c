#include "export/archive/archive_plan.h"

#include "auxtrace/unpack.h"
#include "export/archive/archive_format.h"
#include "machine/debug_files.h"
#include "machine/elf_symbols.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define BY_BUILD_ID ARCHIVE_BUILDID_DIR "/" BUILD_ID_LINKS "/%.2s/%s/%s"

static const char *without_root(const char *path)
{
    return path + strspn(path, "/");
}

/** Adds @item at a path, unless another is there. */
PRINTF_LIKE(3, 4)
static struct error *add(struct archive_plan *plan, struct archive_item item, const char *format,
                         ...)
{
    char *path = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&path, format, arguments);
    va_end(arguments);
    TRY_ALLOC(length >= 0);
    item.path = names_intern(&plan->paths, path);
    free(path);
    TRY_ALLOC(item.path);

    if (!unpack_accepts_path(item.path))
        notes_add(&plan->notes, "%s is left out: its path is too long, or has \"..\"", item.path);
    else if (!table_get_number(&plan->taken, (uintptr_t)item.path, 0))
        TRY_ALLOC(table_put_number(&plan->taken, (uintptr_t)item.path, 0, 1) &&
                  VEC_PUSH(&plan->items, item));
    return NULL;
}

/** Adds the plain file @from, if there is one, as @folder followed by @name. */
static struct error *add_file(struct archive_plan *plan, const char *from, const char *folder,
                              const char *name)
{
    struct stat status;
    if (stat(from, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (access(from, R_OK) != 0) {
        notes_add(&plan->notes, "%s is left out: %s", from, strerror(errno));
        return NULL;
    }
    const char *file = names_intern(&plan->paths, from);
    TRY_ALLOC(file);
    return add(plan, (struct archive_item){.file = file}, "%s%s", folder, name);
}

static struct error *add_capture(struct archive_plan *plan)
{
    const struct perf_file *file = plan->capture->file;
    struct archive_item main_file = {.source = file->source};
    if (!file->folder.path)
        return add(plan, main_file, ARCHIVE_CAPTURE);
    TRY(add(plan, main_file, ARCHIVE_CAPTURE "/" PERF_FOLDER_MAIN_FILE));
    VEC_FOR (part, &file->folder.parts)
        TRY(add(plan, (struct archive_item){.source = *part}, ARCHIVE_CAPTURE "/%s",
                path_base_name((*part)->name)));
    return NULL;
}

static struct error *add_kernel_files(struct archive_plan *plan, const struct search_paths *search)
{
    if (search->kallsyms)
        TRY(add_file(plan, search->kallsyms, "", ARCHIVE_KALLSYMS));
    if (search->guest_kallsyms)
        TRY(add_file(plan, search->guest_kallsyms, "", ARCHIVE_GUEST_KALLSYMS));
    static const char *const names[] = {"kcore", "kallsyms", "modules"};
    for (size_t i = 0; search->kcore_dir && i < ARRAY_SIZE(names); i++) {
        char *from;
        TRY_ALLOC(asprintf(&from, "%s/%s", search->kcore_dir, names[i]) >= 0);
        struct error *error = add_file(plan, from, ARCHIVE_KCORE_DIR "/", names[i]);
        free(from);
        TRY(error);
    }
    return NULL;
}

static struct error *add_by_build_id(struct archive_plan *plan, struct archive_item item,
                                     const struct build_id *build_id, const char *leaf)
{
    char id[BUILD_ID_TEXT_SIZE];
    build_id_format(build_id, id);
    return add(plan, item, BY_BUILD_ID, id, id + 2, leaf);
}

/** In both folders, so that it is still found when an option replaces one of them. */
static struct error *add_by_name(struct archive_plan *plan, struct archive_item item,
                                 const char *leaf)
{
    const char *name = without_root(item.image->name);
    size_t count = plan->items.count;
    TRY(add(plan, item, ARCHIVE_SYMFS "/%s", name));
    if (plan->items.count == count)
        return NULL;
    return add(plan, (struct archive_item){.same_as = VEC_LAST(&plan->items)->path},
               ARCHIVE_BUILDID_DIR "/%s/no-build-id/%s", name, leaf);
}

/** By its build ID, or else where the .gnu_debuglink of @binary leads. */
static struct error *add_debug_file(struct archive_plan *plan, struct image *image,
                                    const struct elf_file *binary)
{
    if (elf_file_has_dwarf(binary) && elf_file_has_symtab(binary))
        return NULL;
    struct archive_item item = {.elf = image_separate_debug_file(image)};
    if (!item.elf || item.elf == binary)
        return NULL;
    if (binary->build_id.size > 1)
        return add_by_build_id(plan, item, &binary->build_id, "debug");
    GElf_Word crc = 0;
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &crc);
    link = path_base_name(link ? link : item.elf->path);
    if (image->identity.kind == IMAGE_KERNEL || image->identity.kind == IMAGE_GUEST_KERNEL)
        return add(plan, item, ".debug/%s", link);
    const char *name = without_root(image->identity.name);
    return add(plan, item, ARCHIVE_SYMFS "/%.*s.debug/%s", path_folder_length(name), name, link);
}

/** A jitdump, or the perf-PID.map that names a process's anonymous memory. */
static struct error *add_jit_file(struct archive_plan *plan, struct image *image)
{
    if (image->identity.kind == IMAGE_ANONYMOUS)
        image_symbols(image);
    if (!image->side_file)
        return NULL;
    if (image->identity.kind == IMAGE_JIT)
        return add_file(plan, image->side_file, ARCHIVE_SYMFS "/",
                        without_root(image->identity.name));
    return add_file(plan, image->side_file, ARCHIVE_SYMFS "/tmp/",
                    path_base_name(image->side_file));
}

/** It stays in a cache, because one that is given by name would override vmlinux's symbols. */
static struct error *add_cached_kallsyms(struct archive_plan *plan, struct image *kernel)
{
    image_symbols(kernel);
    const struct search_paths *search = &kernel->set->finder.paths;
    const char *path = kernel->set->host.kallsyms_path;
    bool is_kcores = path && search->kcore_dir &&
                     strncmp(path, search->kcore_dir, strlen(search->kcore_dir)) == 0;
    if (!path || search->kallsyms || is_kcores || kernel->identity.build_id.size < 2)
        return NULL;
    return add_by_build_id(plan, (struct archive_item){.file = path}, &kernel->identity.build_id,
                           "kallsyms");
}

static struct error *add_binary(struct archive_plan *plan, const struct image *image,
                                const struct elf_file *binary)
{
    const struct image_identity *identity = &image->identity;
    struct archive_item item = {.image = identity, .elf = binary};
    const char *leaf = identity->kind == IMAGE_VDSO ? "vdso" : "elf";
    bool has_id = identity->build_id.size > 1;
    if (identity->kind == IMAGE_GUEST_KERNEL)
        return add(plan, item, ARCHIVE_GUEST_VMLINUX);
    if (identity->kind == IMAGE_KERNEL && (!has_id || image->set->finder.paths.vmlinux))
        return add(plan, item, ARCHIVE_VMLINUX);
    return has_id ? add_by_build_id(plan, item, &identity->build_id, leaf)
                  : add_by_name(plan, item, leaf);
}

static struct error *add_image(struct archive_plan *plan, struct image *image)
{
    TRY(add_jit_file(plan, image));
    if (image->identity.kind == IMAGE_KERNEL)
        TRY(add_cached_kallsyms(plan, image));
    // kcore goes in with its folder. What stands behind it is vmlinux, if anything.
    const struct image_code *code = image_code(image);
    const struct elf_file *binary =
        code->is_from_kcore ? image_separate_debug_file(image) : code->finding.file;
    if (!binary)
        return NULL;
    TRY(add_binary(plan, image, binary));
    return add_debug_file(plan, image, binary);
}

struct error *archive_plan_make(struct archive_plan *plan, const struct capture *capture)
{
    plan->capture = capture;
    const struct image_set *images = &capture->machine->images;
    TRY(add_capture(plan));
    TRY(add_kernel_files(plan, &images->finder.paths));
    VEC_FOR (image, &images->images)
        TRY(add_image(plan, *image));
    return NULL;
}

struct error *archive_plan_note_use(struct archive_plan *plan, struct image *image)
{
    if (image && image_problem(image) && !table_get_number(&plan->taken, 0, (uintptr_t)image))
        TRY_ALLOC(table_put_number(&plan->taken, 0, (uintptr_t)image, 1) &&
                  VEC_PUSH(&plan->missing, image));
    return NULL;
}

void archive_plan_free(struct archive_plan *plan)
{
    VEC_FREE(&plan->items);
    VEC_FREE(&plan->missing);
    notes_free(&plan->notes);
    names_free(&plan->paths);
    table_free(&plan->taken);
}
