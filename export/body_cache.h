// Remembers the text that follows the time in the line of a branch or an instruction. A program
// passes the same branches over and over, and a copy is much faster than symbols and numbers.
#pragma once

#include "export/sample_text.h"

enum {
    BODY_SLOT_BITS = 14,
    LONGEST_CACHED_BODY = 256,
    SHORT_CACHED_BODY = 80,
    CACHE_LINE_BYTES = 64,
};

/** All that a body depends on. */
struct body_key {
    uint64_t ip;
    uint64_t amount; // a branch's target, or an instruction's period
    const struct map *map;
    const struct map *target_map;
    uint64_t details; // flags, instruction set and kind; never 0
};

struct cached_body {
    struct body_key key;
    size_t size;
    char text[LONGEST_CACHED_BODY];
};

/** A zeroed one is empty. Each key has one slot, and takes it from the body that was there. */
struct body_cache {
    struct cached_body slots[1 << BODY_SLOT_BITS];
};

static inline struct body_key body_key_of(const struct sample *sample)
{
    return (struct body_key){
        sample->ip, sample->kind == SAMPLE_OF_BRANCH ? sample->target : sample->period, sample->map,
        sample->target_map,
        (uint64_t)sample->flags << 32 | sample->isa << 16 | sample->kind << 8 | 1};
}

static inline bool body_key_is_set(const struct body_key *key)
{
    return key->details != 0;
}

/** For body_cache_write(). */
void body_cache_write_new(struct cached_body *slot, struct sample_printer *printer,
                          const struct body_key *key);

/** The slot for @key. It is fetched from memory meanwhile, so ask well before it is needed. */
static inline struct cached_body *body_cache_find(struct body_cache *cache,
                                                  const struct body_key *key)
{
    uint64_t hash = (key->ip + (uintptr_t)key->map) * UINT64_C(0x9e3779b97f4a7c15) +
                    key->amount * UINT64_C(0xc2b2ae3d27d4eb4f);
    struct cached_body *slot = &cache->slots[hash >> (64 - BODY_SLOT_BITS)];
    __builtin_prefetch(slot);
    __builtin_prefetch((const char *)slot + CACHE_LINE_BYTES);
    __builtin_prefetch(slot->text + SHORT_CACHED_BODY - 1);
    return slot;
}

/** The printer's output must be to memory. */
static inline void body_cache_write(struct cached_body *slot, struct sample_printer *printer,
                                    const struct body_key *key)
{
    if (unlikely(memcmp(&slot->key, key, sizeof(*key)) != 0)) {
        body_cache_write_new(slot, printer, key);
        return;
    }
    char *room = output_room(printer->output);
    memcpy(room, slot->text, SHORT_CACHED_BODY);
    if (slot->size > SHORT_CACHED_BODY)
        memcpy(room + SHORT_CACHED_BODY, slot->text + SHORT_CACHED_BODY,
               LONGEST_CACHED_BODY - SHORT_CACHED_BODY);
    printer->output->used += slot->size;
}
