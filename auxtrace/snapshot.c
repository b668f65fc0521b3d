#include "auxtrace/snapshot.h"

#include "auxtrace/tpiu.h"

const char *const framing_names[] = {"frames", "tpiu", "dstream", "stream", NULL};

struct error *snapshot_add_buffer(struct snapshot *snapshot, struct source **file,
                                  enum framing framing, const char *temp_dir)
{
    TRY_ALLOC(VEC_PUSH(&snapshot->buffers,
                       (struct snapshot_buffer){.is_raw = framing == FRAMING_STREAM}));
    struct source **bytes = &VEC_LAST(&snapshot->buffers)->bytes;
    if (framing != FRAMING_TPIU && framing != FRAMING_DSTREAM) {
        *bytes = TAKE(*file);
        return NULL;
    }
    TRY(source_create_spool((*file)->name, temp_dir, bytes));
    return tpiu_extract_frames(*file, framing == FRAMING_DSTREAM, *bytes);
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
