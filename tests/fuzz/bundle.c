#include "tests/fuzz/bundle.h"

#include "machine/search.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// The line end belongs to the mark, so a member can end in any byte.
#define MARK "\n@@@ "

static void add_member(struct bundle *bundle, const uint8_t *name, const uint8_t *end)
{
    const uint8_t *name_end = memchr(name, '\n', (size_t)(end - name));
    if (!name_end || name_end - name >= BUNDLE_MAX_NAME || bundle->count == BUNDLE_MAX_MEMBERS)
        return;
    struct bundle_member *member = &bundle->members[bundle->count];
    *(char *)mempcpy(member->name, name, (size_t)(name_end - name)) = '\0';
    member->bytes = cursor_over(name_end + 1, (size_t)(end - name_end) - 1);
    bundle->count += member->name[0] != '/' && !path_climbs(member->name);
}

void bundle_parse(struct bundle *bundle, const uint8_t *bytes, size_t size)
{
    bundle->count = 0;
    for (const uint8_t *mark = memmem(bytes, size, MARK, strlen(MARK)); mark;) {
        const uint8_t *name = mark + strlen(MARK);
        mark = memmem(name, (size_t)(bytes + size - name), MARK, strlen(MARK));
        add_member(bundle, name, mark ? mark : bytes + size);
    }
}

struct cursor bundle_find(const struct bundle *bundle, const char *name)
{
    for (size_t i = 0; i < bundle->count; i++) {
        if (strcmp(bundle->members[i].name, name) == 0)
            return bundle->members[i].bytes;
    }
    return cursor_over("", 0);
}

void bundle_write(const struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++) {
        struct bundle_member member = bundle->members[i];
        for (char *slash = member.name; (slash = strchr(slash, '/')); *slash++ = '/') {
            *slash = '\0';
            mkdir(member.name, S_IRWXU);
        }
        FILE *file = fopen(member.name, "wb");
        if (!file)
            continue; // another member has made it a folder
        fwrite(member.bytes.at, 1, member.bytes.left, file);
        fclose(file);
    }
}

void bundle_remove(const struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++) {
        struct bundle_member member = bundle->members[i];
        unlink(member.name);
        for (char *slash; (slash = strrchr(member.name, '/'));) {
            *slash = '\0';
            rmdir(member.name);
        }
    }
}
