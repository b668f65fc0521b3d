#include "analysis/guests/wake_chain.h"

struct error *wake_chain_add(struct wake_chain *chain, const struct wake_link *link)
{
    const struct wake_link *known = wake_chain_find(chain, link->tid);
    if (known && known->kind != LINK_FORKED)
        return NULL;
    struct wake_link *copy = arena_copy(&chain->storage, link, sizeof(*link));
    TRY_ALLOC(copy && table_put(&chain->members, (uint32_t)link->tid, 0, copy));
    return NULL;
}

const struct wake_link *wake_chain_find(const struct wake_chain *chain, int32_t tid)
{
    return table_get(&chain->members, (uint32_t)tid, 0);
}

void wake_chain_forget(struct wake_chain *chain, int32_t tid)
{
    table_remove(&chain->members, (uint32_t)tid, 0);
}

void wake_chain_free(struct wake_chain *chain)
{
    table_free(&chain->members);
    arena_free(&chain->storage);
}
