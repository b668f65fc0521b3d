#include "decoder/blocks.h"

#include <string.h>

enum {
    MAX_BLOCKS = 1 << 17
}; // 16 MiB, with the table

/** A number above 0 that is the same for equal pairs. 0 if there is no memory. */
static size_t number_pair(struct table *table, uint64_t a, uint64_t b)
{
    size_t number = table_get_number(table, a, b);
    if (number)
        return number;
    number = table->count + 1;
    return table_put_number(table, a, b, number) ? number : 0;
}

/** Equal for two regions if and only if their blocks and links would be equal. */
COLD static size_t region_key(struct block_cache *cache, const struct flow *flow,
                              const struct code_region *code)
{
    uint64_t rules = flow->waits_are_waypoints | settings_have_return_stack(flow->settings) << 1;
    uint64_t bounds = number_pair(&cache->region_keys, code->start, code->end);
    if (!bounds)
        return 0;
    // This pair falls where the one above rises, so the two kinds never meet in the table.
    return number_pair(&cache->region_keys, ~(bounds << 2 | rules), (uintptr_t)code->bytes);
}

static uint64_t second_key(const struct known_region *region, struct position at)
{
    return (uint64_t)region->blocks_key << 2 | at.isa;
}

COLD static struct block *read_block(struct block_cache *cache, const struct flow *flow,
                                     const struct known_region *region, struct position at)
{
    struct block *block = arena_alloc(&cache->storage, sizeof(*block));
    if (!block || !region->blocks_key ||
        !table_put(&cache->blocks, at.address, second_key(region, at), block))
        return NULL;
    struct scan scan = scan_code(&region->code, at, UINT64_MAX, flow->waits_are_waypoints);
    *block = (struct block){
        .ranges = {scan.range, scan.range},
        .target = scan.target.address,
        .region_key = (uint32_t)region->blocks_key,
        .target_isa = (uint8_t)scan.target.isa,
        .must_be_taken = scan.must_be_taken,
    };
    if (exit_is_branch(scan.range.exit))
        block->ranges[1].flags |= RANGE_TAKEN;
    return block;
}

NOT_INLINED static struct block *find_block(struct block_cache *cache, const struct flow *flow,
                                            struct known_region *region, struct position at)
{
    if (!region->blocks_key)
        region->blocks_key = region_key(cache, flow, &region->code);
    struct block *block = table_get(&cache->blocks, at.address, second_key(region, at));
    return block ? block : read_block(cache, flow, region, at);
}

struct block *block_cache_get(struct block_cache *cache, const struct flow *flow,
                              struct known_region *region, struct position at)
{
    struct block *block = block_cache_recall(cache, region->blocks_key, at);
    if (unlikely(!block))
        block = cache->recent[block_cache_recent_index(at)] = find_block(cache, flow, region, at);
    return block;
}

void block_cache_trim(struct block_cache *cache)
{
    if (cache->blocks.count + cache->region_keys.count >= MAX_BLOCKS)
        block_cache_free(cache);
}

void block_cache_free(struct block_cache *cache)
{
    memset(cache->recent, 0, sizeof(cache->recent));
    table_free(&cache->blocks);
    table_free(&cache->region_keys);
    arena_free(&cache->storage);
}
