#include "base/tournament.h"

static const struct contender nobody = {CONTENDER_LATEST, UINT64_MAX};

static bool double_seats(struct tournament *tournament)
{
    struct contender *old_tree = tournament->tree;
    size_t old_count = tournament->seat_count;
    size_t count = old_count ? 2 * old_count : 1;
    struct contender *tree = count >> SEAT_BITS ? NULL : calloc(2 * count, sizeof(*tree));
    if (!tree || !VEC_RESERVE(&tournament->free_seats, count)) {
        free(tree);
        return false;
    }
    for (size_t at = 0; at < 2 * count; at++)
        tree[at] = nobody;
    tournament->tree = tree;
    tournament->seat_count = count;
    for (size_t seat = 0; seat < old_count; seat++)
        tournament_enter(tournament, seat, old_tree[old_count + seat]);
    for (size_t seat = count; seat-- > old_count;)
        tournament->free_seats.items[tournament->free_seats.count++] = seat;
    free(old_tree);
    return true;
}

bool tournament_take_seat(struct tournament *tournament, size_t *seat)
{
    if (tournament->free_seats.count == 0 && !double_seats(tournament))
        return false;
    *seat = tournament->free_seats.items[--tournament->free_seats.count];
    return true;
}

struct contender tournament_leave_seat(struct tournament *tournament, size_t seat)
{
    tournament->free_seats.items[tournament->free_seats.count++] = seat;
    return tournament_enter(tournament, seat, nobody);
}

void tournament_free(struct tournament *tournament)
{
    free(tournament->tree);
    VEC_FREE(&tournament->free_seats);
}
