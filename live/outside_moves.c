#include "live/outside_moves.h"

#include "live/task_events.h"

#include <stdio.h>

#define MOVES_BUFFER_BYTES (16 * KIB)

struct error *outside_moves_init(struct outside_moves *moves)
{
    return instance_new(MOVES_BUFFER_BYTES, &moves->instance);
}

static struct error *write_event_file(struct outside_moves *moves, const char *file,
                                      const char *text)
{
    char path[PATH_MAX];
    event_file_path(CGROUP_MOVE_EVENT, file, path, sizeof(path));
    return instance_write(moves->instance, path, text);
}

struct error *outside_moves_watch(struct outside_moves *moves, int32_t pid)
{
    char term[32]; // with no blanks, so that 256 fit the 4 KiB of a filter
    snprintf(term, sizeof(term), "%spid==%d", moves->filter.count ? "||" : "", pid);
    TRY_ALLOC(byte_vec_append(&moves->filter, term, strlen(term) + 1));
    moves->filter.count--; // the next term goes over the NUL
    TRY(write_event_file(moves, "filter", (const char *)moves->filter.items));
    TRY(write_event_file(moves, "enable", "1"));
    return instance_write(moves->instance, "tracing_on", "1");
}

void outside_moves_free(struct outside_moves *moves)
{
    instance_free(moves->instance);
    VEC_FREE(&moves->filter);
}
