#include "export/body_cache.h"

_Static_assert((int)LONGEST_CACHED_BODY <= (int)OUTPUT_LONGEST_FIELD,
               "a cached body must fit in output_room()");

NOT_INLINED void body_cache_write_new(struct cached_body *slot, struct sample_printer *printer,
                                      const struct body_key *key)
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
    memcpy(slot->text, output->buffer + start, size);
}
