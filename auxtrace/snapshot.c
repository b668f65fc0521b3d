#include "auxtrace/snapshot.h"

#include "auxtrace/tpiu.h"

static struct error *read_port(const char *path, bool is_dstream, const char *temp_dir,
                               note_list *notes, struct source **frames)
{
    AUTO(source_free) struct source *port = NULL;
    TRY(source_open(path, temp_dir, NULL, &port));
    TRY(source_create_spool(port->name, temp_dir, frames));
    TRY(tpiu_extract_frames(port, is_dstream, *frames));
    if (port->size && !(*frames)->size)
        notes_add(notes,
                  "%s holds no frame after a frame sync (ff ff ff 7f), so it is not what a trace "
                  "port sends. If it is from an on-chip buffer, its format is `coresight` in a "
                  "snapshot and `frames` for --raw",
                  port->name);
    return NULL;
}

struct error *snapshot_add_buffer(struct snapshot *snapshot, const char *path, enum framing framing,
                                  const char *temp_dir, note_list *notes)
{
    TRY_ALLOC(VEC_PUSH(&snapshot->buffers,
                       (struct snapshot_buffer){.is_raw = framing == FRAMING_STREAM}));
    struct source **bytes = &VEC_LAST(&snapshot->buffers)->bytes;
    if (framing == FRAMING_TPIU || framing == FRAMING_DSTREAM)
        return read_port(path, framing == FRAMING_DSTREAM, temp_dir, notes, bytes);
    return source_open(path, temp_dir, NULL, bytes);
}

void snapshot_free(struct snapshot *snapshot)
{
    VEC_FOR (buffer, &snapshot->buffers) {
        source_free(buffer->bytes);
        VEC_FREE(&buffer->units);
    }
    VEC_FREE(&snapshot->buffers);
    VEC_FREE(&snapshot->dumps);
    arena_free(&snapshot->storage);
}
