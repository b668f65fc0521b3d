// The least of some entries that keep changing, as in a merge. Unlike a heap it does the same steps
// whoever wins, so it is faster where that cannot be predicted. A zeroed one is empty.
#pragma once

#include "base/vec.h"

enum {
    SEAT_BITS = 24
};

#define CONTENDER_LATEST (UINT64_MAX - 1)

/** Two words, so that comparing them takes three instructions. */
struct contender {
    uint64_t time; // at most CONTENDER_LATEST
    uint64_t rank; // breaks ties, and has the seat in its low bits
};

static inline struct contender contender_make(uint64_t time, uint64_t order, size_t seat)
{
    return (struct contender){min_u64(time, CONTENDER_LATEST), order << SEAT_BITS | seat};
}

static inline size_t contender_seat(struct contender contender)
{
    return (size_t)bit_field(contender.rank, SEAT_BITS - 1, 0);
}

struct tournament {
    struct contender *tree; // the winner is at 1, and the seats are from `seat_count` on
    size_t seat_count;
    VEC(size_t) free_seats;
};

/** Sets @seat to a free one, below `seat_count`, to be entered at once. False if there is no
 * memory. */
MUST_CHECK bool tournament_take_seat(struct tournament *tournament, size_t *seat);

/** Returns the winner, whose time is CONTENDER_LATEST if no seat is left taken. */
struct contender tournament_leave_seat(struct tournament *tournament, size_t seat);

void tournament_free(struct tournament *tournament);

/** NULL if no seat is taken. */
static inline const struct contender *tournament_winner(const struct tournament *tournament)
{
    return tournament->free_seats.count < tournament->seat_count ? &tournament->tree[1] : NULL;
}

/** Puts @entry in @seat, and returns the winner. */
static inline struct contender tournament_enter(const struct tournament *tournament, size_t seat,
                                                struct contender entry)
{
    struct contender *tree = tournament->tree;
    for (size_t at = tournament->seat_count + seat; at > 1; at /= 2) {
        tree[at] = entry;
        struct contender rival = tree[at ^ 1];
        // With masks, since a compiler would turn ?: into a branch.
        uint64_t loses = -(uint64_t)(rival.time < entry.time + (rival.rank < entry.rank));
        entry.time ^= (entry.time ^ rival.time) & loses;
        entry.rank ^= (entry.rank ^ rival.rank) & loses;
    }
    tree[1] = entry;
    return entry;
}
