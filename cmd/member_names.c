#include "cmd/member_names.h"

#include "base/packer.h"

struct unpacked_folder {
    char *path;
    char *name;
};

static VEC(struct unpacked_folder) folders;

struct error *member_names_add(const char *folder, const char *name)
{
    TRY_ALLOC(VEC_RESERVE(&folders, 1));
    struct unpacked_folder entry = {strdup(folder), strdup(name)};
    if (!entry.path || !entry.name) {
        free(entry.path);
        free(entry.name);
        return error_no_memory();
    }
    folders.items[folders.count++] = entry;
    return NULL;
}

static const struct unpacked_folder *folder_at(const char *text)
{
    VEC_FOR (folder, &folders) {
        if (strncmp(text, folder->path, strlen(folder->path)) == 0)
            return folder;
    }
    return NULL;
}

char *member_names_apply(const char *text)
{
    struct packer named = {0};
    while (*text) {
        const struct unpacked_folder *folder = folder_at(text);
        if (!folder) {
            pack_u8(&named, (uint8_t)*text++);
            continue;
        }
        pack_bytes(&named, folder->name, strlen(folder->name));
        text += strlen(folder->path);
        if (*text == '/')
            pack_u8(&named, ':');
        text += strspn(text, "/");
    }
    pack_u8(&named, 0);
    if (named.failed)
        packer_free(&named);
    return (char *)named.bytes.items;
}

void member_names_apply_to_all(note_list *notes)
{
    VEC_FOR (note, notes) {
        char *named = member_names_apply(*note);
        if (named) {
            free(*note);
            *note = named;
        }
    }
}
