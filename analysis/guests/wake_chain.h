// Who woke whom, outwards from one thread. It takes plain calls, in time order.
//
// A thread joins when a member first wakes it, and stays. So the way back from any member to the
// first is a chain of wake-ups, each made after the one before.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"

enum link_kind {
    LINK_FIRST,
    LINK_FORKED, // a member made it; it can still be woken
    LINK_WOKEN,
};

/** How a thread joined. It never changes, and lives as long as its chain. */
struct wake_link {
    enum link_kind kind;
    int32_t tid;
    uint64_t time;
    const struct wake_link *cause; // NULL for the first
    const char *cause_comm;        // its name at the time, or NULL
};

/** A zeroed one is empty. */
struct wake_chain {
    struct table members; // by TID
    struct arena storage;
};

/** Adds a copy of @link, unless its thread has joined and this tells nothing new. */
MUST_CHECK struct error *wake_chain_add(struct wake_chain *chain, const struct wake_link *link);

/** NULL if @tid has not joined. */
const struct wake_link *wake_chain_find(const struct wake_chain *chain, int32_t tid);

/** For a TID that now belongs to another thread. */
void wake_chain_forget(struct wake_chain *chain, int32_t tid);

void wake_chain_free(struct wake_chain *chain);
