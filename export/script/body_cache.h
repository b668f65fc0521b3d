// Remembers the text that follows the time in the line of a branch or an instruction. A program
// passes the same branches over and over, and a copy is much faster than symbols and numbers.
#pragma once

#include "export/script/sample_text.h"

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

/** Two cache lines. */
struct cached_body {
    struct body_key key;
    uint64_t size;
    _Alignas(16) char text[SHORT_CACHED_BODY];
};

/** Each key has one slot, and takes it from the body that was there. */
struct body_cache {
    struct cached_body slots[1 << BODY_SLOT_BITS];
    char long_ends[1 << BODY_SLOT_BITS][LONGEST_CACHED_BODY - SHORT_CACHED_BODY];
};

/** An array of empty caches, which take memory only as they fill. NULL if there is none. */
struct body_cache *body_caches_new(size_t count);
void body_caches_free(struct body_cache *caches, size_t count);

static inline struct body_key body_key_of(const struct sample *sample)
{
    return (struct body_key){
        sample->ip, sample->kind == SAMPLE_OF_BRANCH ? sample->target : sample->period, sample->map,
        sample->target_map,
        (uint64_t)sample->flags << 32 | sample->isa << 16 | sample->kind << 8 | 1};
}

static inline struct body_key body_key_of_branch(const struct inner_branch *branch)
{
    const struct range *range = branch->range;
    return body_key_of(&(struct sample){
        .kind = SAMPLE_OF_BRANCH,
        .flags = range_branch_flags(range),
        .ip = range_last_address(range),
        .map = branch->event->map,
        .target = range[1].start,
        .target_map = branch->event->map,
        .isa = range_isa(range),
    });
}

static inline bool body_key_is_set(const struct body_key *key)
{
    return key->details != 0;
}

/** For body_cache_write(). */
void body_cache_write_new(struct body_cache *cache, struct cached_body *slot,
                          struct sample_printer *printer, const struct body_key *key);

/** The slot for @key. It is fetched from memory meanwhile, so ask well before it is needed. */
static inline struct cached_body *body_cache_find(struct body_cache *cache,
                                                  const struct body_key *key)
{
    uint64_t hash = (key->ip + (uintptr_t)key->map) * UINT64_C(0x9e3779b97f4a7c15) +
                    key->amount * UINT64_C(0xc2b2ae3d27d4eb4f);
    struct cached_body *slot = &cache->slots[hash >> (64 - BODY_SLOT_BITS)];
    __builtin_prefetch(slot);
    __builtin_prefetch((const char *)slot + CACHE_LINE_BYTES);
    return slot;
}

/** The printer's output must be to memory. */
static inline void body_cache_write(struct body_cache *cache, struct cached_body *slot,
                                    struct sample_printer *printer, const struct body_key *key)
{
    if (unlikely(memcmp(&slot->key, key, sizeof(*key)) != 0)) {
        body_cache_write_new(cache, slot, printer, key);
        return;
    }
    char *room = output_room(printer->output);
    memcpy(room, slot->text, SHORT_CACHED_BODY);
    if (slot->size > SHORT_CACHED_BODY)
        memcpy(room + SHORT_CACHED_BODY, cache->long_ends[slot - cache->slots],
               sizeof(*cache->long_ends));
    printer->output->used += (size_t)slot->size;
}
