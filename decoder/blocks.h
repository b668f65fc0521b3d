// Basic blocks that have been read once, each linked to the blocks that follow it, so that most
// atoms cost one step along a pointer. Processes that map the same file at the same address
// share blocks.
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "decoder/scan.h"

struct block {
    // By atom. NULL until known, and wherever the walker has more to do than to go on.
    struct block *next[2];
    struct range ranges[2];
    uint64_t target;
    uint32_t region_key; // links never leave a region, since the next may differ by thread
    uint8_t target_isa;
    bool must_be_taken;
};

enum {
    RECENT_BLOCKS = 1 << 14
};

/** A zeroed cache is empty. */
struct block_cache {
    struct block
        *recent[RECENT_BLOCKS]; // by the low bits of the address, so mostly with no probing
    struct table blocks;
    struct table region_keys;
    struct arena storage;
};

static inline size_t block_cache_recent_index(struct position at)
{
    return (size_t)(at.address / 4 % RECENT_BLOCKS);
}

/** The block at @at in the region with that key, if it was got lately. Otherwise NULL. */
static inline struct block *block_cache_recall(const struct block_cache *cache, size_t region_key,
                                               struct position at)
{
    struct block *block = cache->recent[block_cache_recent_index(at)];
    bool is_it = block && block->ranges[0].start == at.address && block->region_key == region_key &&
                 range_isa(&block->ranges[0]) == at.isa;
    return likely(is_it) ? block : NULL;
}

/** The block at @at in @region, which has an instruction there. NULL if there is no memory. */
struct block *block_cache_get(struct block_cache *cache, const struct flow *flow,
                              struct known_region *region, struct position at);

/** Empties a cache that has outgrown its bound. No block may be in use. */
void block_cache_trim(struct block_cache *cache);

void block_cache_free(struct block_cache *cache);
