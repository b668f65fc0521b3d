#include "machine/source_text.h"

#include "machine/root_path.h"
#include "machine/search.h"
#include "machine/text_file.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_SOURCE_BYTES (16 * MIB)

void path_simplify(char *path)
{
    bool is_absolute = path[0] == '/';
    char *start = path + is_absolute;
    char *end = start;
    size_t removable = 0;
    for (const char *part = start; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool is_here = length == 0 || (length == 1 && part[0] == '.');
        bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (is_up && removable) {
            char *slash = memrchr(start, '/', (size_t)(end - start));
            end = slash ? slash : start;
            removable--;
        } else if (!is_here && !(is_up && is_absolute)) {
            if (end > start)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
            removable += !is_up;
        }
        part += length;
    }
    *end = '\0';
}

static struct error *split_lines(struct source_file *file, char *text, size_t size)
{
    for (char *line = text; line < text + size;) {
        char *end = memchr(line, '\n', (size_t)(text + size - line));
        if (!end)
            end = text + size;
        *end = '\0';
        if (end > line && end[-1] == '\r')
            end[-1] = '\0';
        TRY_ALLOC(VEC_PUSH(&file->lines, line));
        line = end + 1;
    }
    return NULL;
}

static struct error *read_lines(struct source_texts *texts, struct source_file *file, FILE *stream)
{
    struct stat status;
    if (fstat(fileno(stream), &status) != 0 || (uint64_t)status.st_size > MAX_SOURCE_BYTES)
        return NULL;
    char *text = arena_alloc(&texts->storage, (size_t)status.st_size + 1);
    TRY_ALLOC(text);
    return split_lines(file, text, fread(text, 1, (size_t)status.st_size, stream));
}

static bool is_plain_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool source_path_find(const char *symfs, const char *name, char path[PATH_MAX])
{
    if (symfs && !path_climbs(name) && root_path_resolve(symfs, name, path) && is_plain_file(path))
        return true;
    snprintf(path, PATH_MAX, "%s", name);
    return is_plain_file(path);
}

struct error *source_texts_find(struct source_texts *texts, const char *name,
                                const struct source_file **out)
{
    if ((*out = table_get(&texts->by_name, (uintptr_t)name, 0)))
        return NULL;
    struct source_file *file = arena_alloc(&texts->storage, sizeof(*file));
    TRY_ALLOC(file && VEC_PUSH(&texts->files, file) &&
              table_put(&texts->by_name, (uintptr_t)name, 0, file));
    *out = file;
    char path[PATH_MAX];
    FILE *stream = source_path_find(texts->symfs, name, path) ? plain_file_open(path) : NULL;
    if (!stream)
        return NULL;
    struct error *error = read_lines(texts, file, stream);
    fclose(stream);
    return error;
}

void source_texts_free(struct source_texts *texts)
{
    VEC_FOR (file, &texts->files)
        VEC_FREE(&(*file)->lines);
    VEC_FREE(&texts->files);
    table_free(&texts->by_name);
    arena_free(&texts->storage);
}
