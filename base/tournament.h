// The least of some entries that keep changing, as in a merge. Unlike a heap it does the same steps
// whoever wins, so it is faster where that cannot be predicted. A zeroed one is empty.
#pragma once

#include "base/vec.h"

/** Ordered by time, then by `order`, which must differ from entry to entry. */
struct contender {
    uint64_t time;
    uint64_t order;
    size_t seat;
};

struct tournament {
    struct contender *tree; // the winner is at 1, and the seats are from `seat_count` on
    size_t seat_count;
    VEC(size_t) free_seats;
};

/** Sets @seat to a free one, below `seat_count`, to be entered at once. False if there is no
 * memory. */
MUST_CHECK bool tournament_take_seat(struct tournament *tournament, size_t *seat);
void tournament_leave_seat(struct tournament *tournament, size_t seat);
void tournament_free(struct tournament *tournament);

/** NULL if no seat is taken. */
static inline const struct contender *tournament_winner(const struct tournament *tournament)
{
    return tournament->free_seats.count < tournament->seat_count ? &tournament->tree[1] : NULL;
}

/** Puts @entry in its seat. */
static inline void tournament_enter(struct tournament *tournament, struct contender entry)
{
    struct contender *tree = tournament->tree;
    size_t at = tournament->seat_count + entry.seat;
    for (; at > 1; at /= 2) {
        tree[at] = entry;
        const struct contender *rival = &tree[at ^ 1];
        // With masks, since a compiler would turn ?: into a branch.
        uint64_t loses = -(uint64_t)((rival->time < entry.time) |
                                     ((rival->time == entry.time) & (rival->order < entry.order)));
        entry.time ^= (entry.time ^ rival->time) & loses;
        entry.order ^= (entry.order ^ rival->order) & loses;
        entry.seat ^= (entry.seat ^ rival->seat) & (size_t)loses;
    }
    tree[1] = entry;
}
