#include "auxtrace/metadata_block.h"

#include "auxtrace/perf_format.h"

static const struct block_kind kinds[] = {
    {CS_MAGIC_ETMV3,
     PROTOCOL_ETMV3,
     "ETMv3 or PTM",
     4,
     {"ETMCR", "ETMTRACEIDR", "ETMCCER", "ETMIDR"}},
    {CS_MAGIC_ETMV4,
     PROTOCOL_ETMV4,
     "ETMv4",
     7,
     {"TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCAUTHSTATUS",
      "TS_SOURCE"}},
    {CS_MAGIC_ETE,
     PROTOCOL_ETE,
     "ETE",
     8,
     {"TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCAUTHSTATUS",
      "TRCDEVARCH", "TS_SOURCE"}},
};

const struct block_kind *block_kind_find(uint64_t magic)
{
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (kinds[i].magic == magic)
            return &kinds[i];
    }
    return NULL;
}

bool metadata_block_read(struct cursor *words, uint64_t version, struct metadata_block *block)
{
    struct cursor rest = *words;
    block->kind = block_kind_find(cursor_u64(&rest));
    if (!block->kind)
        return false;
    block->cpu = (int64_t)cursor_u64(&rest);
    uint64_t count = version == 0 ? block->kind->least_count : cursor_u64(&rest);
    const uint8_t *parameters = cursor_array(&rest, count, sizeof(uint64_t));
    if (rest.overrun)
        return false;
    block->parameters = cursor_over(parameters, (size_t)count * sizeof(uint64_t));
    *words = rest;
    return true;
}
