#include "machine/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <string.h>
#include <unistd.h>

struct client_calls {
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_find_executable) *find;
    __typeof__(debuginfod_end) *end;
};

/** The library brings some thirty others, whose loading would slow down every run. */
static bool load_client(enum download_kind kind, struct client_calls *calls)
{
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return false;
    calls->begin = dlsym(library, "debuginfod_begin");
    calls->find = dlsym(library, kind == DOWNLOAD_EXECUTABLE ? "debuginfod_find_executable"
                                                             : "debuginfod_find_debuginfo");
    calls->end = dlsym(library, "debuginfod_end");
    dlclose(library);
    return calls->begin && calls->find && calls->end;
}

void debuginfod_try(struct search *search, enum download_kind kind, const struct build_id *id)
{
    if (search->file || id->size == 0)
        return;
    struct client_calls calls;
    debuginfod_client *client = load_client(kind, &calls) ? calls.begin() : NULL;
    if (!client) {
        search_refuse(search, "debuginfod was not asked, since %s cannot be loaded",
                      DEBUGINFOD_SONAME);
        return;
    }
    char *path = NULL;
    int fd = calls.find(client, id->bytes, id->size, &path);
    calls.end(client);
    if (fd < 0) {
        search_add_place(search, "debuginfod (%s)", strerror(-fd));
        return;
    }
    close(fd);
    search_try(search, "%s", path);
    free(path);
}
