#include "machine/search.h"

#include "machine/root_path.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int path_folder_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length > 0 && path[length - 1] != '/')
        length--;
    return (int)length;
}

bool path_climbs(const char *path)
{
    for (const char *at = path; (at = strstr(at, "..")); at += 2) {
        if ((at == path || at[-1] == '/') && (at[2] == '/' || at[2] == '\0'))
            return true;
    }
    return false;
}

/** The caller frees the text. NULL if there is no memory. */
PRINTF_LIKE(2, 0)
static char *make_text(struct search *search, const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) >= 0)
        return text;
    search->is_out_of_memory = true;
    return NULL;
}

/** Takes @item, which may be NULL. */
static void list_add(struct search *search, char **list, char *item)
{
    char *joined = NULL;
    if (item && asprintf(&joined, "%s%s%s", *list ? *list : "", *list ? ", " : "", item) >= 0) {
        free(*list);
        *list = joined;
    } else {
        search->is_out_of_memory = true;
    }
    free(item);
}

void search_add_place(struct search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    list_add(search, &search->places, make_text(search, format, arguments));
    va_end(arguments);
}

void search_refuse(struct search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    list_add(search, &search->refusals, make_text(search, format, arguments));
    va_end(arguments);
}

static void try_file(struct search *search, const char *path)
{
    AUTO(elf_file_free) struct elf_file *file = NULL;
    AUTO(error_free)
    struct error *error = search->may_be_compressed ? elf_file_open_compressed(path, &file)
                                                    : elf_file_open(path, &file);
    if (error)
        search_refuse(search, "%s", error->message);
    else if (!file)
        search_add_place(search, "%s", path);
    else if (search->accepts(search, file))
        search->file = TAKE(file);
}

void search_try(struct search *search, const char *format, ...)
{
    if (search->file)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *path = make_text(search, format, arguments);
    va_end(arguments);
    if (path)
        try_file(search, path);
    free(path);
}

void search_try_in_root(struct search *search, const char *root, const char *name)
{
    char plain[PATH_MAX];
    char resolved[PATH_MAX];
    bool fits =
        snprintf(plain, sizeof(plain), "%s%s%s", root, name[0] == '/' ? "" : "/", name) < PATH_MAX;
    if (search->file)
        return;
    if (!fits || !root_path_resolve(root, name, resolved)) {
        search_refuse(search, "%s is too long, or its links go round in a circle", plain);
        return;
    }
    // People also make a folder of links to files on this machine. A check makes that safe.
    bool leads_here = search->verifies && access(resolved, F_OK) != 0 && access(plain, F_OK) == 0;
    search_try(search, "%s", leads_here ? plain : resolved);
}

void search_try_below(struct search *search, const char *root, const char *relative, ...)
{
    va_list arguments;
    va_start(arguments, relative);
    char *path = make_text(search, relative, arguments);
    va_end(arguments);
    if (path && path_climbs(path))
        search_refuse(search, "a path with \"..\" is not followed");
    else if (path && root)
        search_try_in_root(search, root, path);
    else if (path)
        search_try(search, "%s%s", path[0] == '/' ? "" : "/", path);
    free(path);
}

void search_try_build_id(struct search *search, const char *root, const char *folder,
                         const struct build_id *id, const char *suffix)
{
    char text[BUILD_ID_TEXT_SIZE];
    build_id_format(id, text);
    if (id->size > 1)
        search_try_below(search, root, "%s/.build-id/%.2s/%s%s", folder, text, text + 2, suffix);
}

void search_free(struct search *search)
{
    free(search->places);
    free(search->refusals);
}
