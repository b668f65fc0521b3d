#include "machine/root_path.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40 // as in Linux
};

struct walk {
    char *path; // has no link below `top`
    char *top;
    char *end;
    char rest[PATH_MAX]; // what is still to be walked
    unsigned links;
};

/** If the path is a link, steps back to @parent, and puts its target before the rest. */
static bool follow_link(struct walk *walk, char *parent)
{
    char target[PATH_MAX];
    ssize_t length = readlink(walk->path, target, sizeof(target));
    if (length <= 0)
        return true;
    if (++walk->links > MAX_LINKS || (size_t)length + strlen(walk->rest) >= sizeof(target))
        return false;
    memcpy(target + length, walk->rest, strlen(walk->rest) + 1);
    memcpy(walk->rest, target, strlen(target) + 1);
    walk->end = target[0] == '/' ? walk->top : parent;
    *walk->end = '\0';
    return true;
}

static bool take_part(struct walk *walk)
{
    const char *part = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(part, "/");
    char *parent = walk->end;
    if (length == 2 && strncmp(part, "..", length) == 0) {
        walk->end = walk->end == walk->top ? walk->top : strrchr(walk->top, '/');
    } else if (length > 1 || (length == 1 && part[0] != '.')) {
        if ((size_t)(walk->end - walk->path) + strlen("/") + length >= PATH_MAX)
            return false;
        *walk->end = '/';
        walk->end = mempcpy(walk->end + 1, part, length);
    }
    *walk->end = '\0';
    memmove(walk->rest, part + length, strlen(part + length) + 1);
    return walk->end <= parent || follow_link(walk, parent);
}

bool root_path_resolve(const char *root, const char *name, char path[PATH_MAX])
{
    struct walk walk = {.path = path};
    if (snprintf(path, PATH_MAX, "%s", root) >= PATH_MAX ||
        snprintf(walk.rest, sizeof(walk.rest), "%s", name) >= PATH_MAX)
        return false;
    walk.top = walk.end = path + strlen(path);
    while (*walk.rest) {
        if (!take_part(&walk))
            return false;
    }
    return true;
}
