#include "export/script/body_cache.h"

#include <sys/mman.h>

_Static_assert((int)LONGEST_CACHED_BODY <= (int)OUTPUT_LONGEST_FIELD,
               "a cached body must fit in output_room()");

struct body_cache *body_caches_new(size_t count)
{
    // Unlike calloc(), this aligns the slots with cache lines.
    void *caches = mmap(NULL, count * sizeof(struct body_cache), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return caches == MAP_FAILED ? NULL : caches;
}

void body_caches_free(struct body_cache *caches, size_t count)
{
    if (caches)
        munmap(caches, count * sizeof(*caches));
}

NOT_INLINED void body_cache_write_new(struct body_cache *cache, struct cached_body *slot,
                                      struct sample_printer *printer, const struct body_key *key)
{
    enum sample_kind kind = (enum sample_kind)bit_field(key->details, 15, 8);
    struct sample sample = {
        .kind = kind,
        .flags = (uint32_t)(key->details >> 32),
        .period = kind == SAMPLE_OF_BRANCH ? 1 : key->amount,
        .ip = key->ip,
        .map = key->map,
        .target = kind == SAMPLE_OF_BRANCH ? key->amount : 0,
        .target_map = key->target_map,
        .isa = (enum isa)bit_field(key->details, 23, 16),
    };
    struct output *output = printer->output;
    size_t start = output->used;
    size_t delivered = output->memory->count;
    sample_printer_write_body(printer, &sample);

    size_t size = output->used - start;
    if (output->memory->count != delivered || output->failure || size > LONGEST_CACHED_BODY)
        return;
    slot->key = *key;
    slot->size = size;
    size_t short_size = (size_t)min_u64(size, SHORT_CACHED_BODY);
    memcpy(slot->text, output->buffer + start, short_size);
    memcpy(cache->long_ends[slot - cache->slots], output->buffer + start + short_size,
           size - short_size);
}
